"""The record of a whole analysis, as a summary, a page and printed text."""

from metricsdr.io.results import OUTPUT_FILES as OUTPUT_FILES
