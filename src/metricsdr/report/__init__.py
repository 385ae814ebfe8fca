"""The record of a whole analysis, as a summary, a page and printed text."""
