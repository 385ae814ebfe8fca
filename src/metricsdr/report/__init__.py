"""The record of a whole analysis, and the files that it is saved as."""

OUTPUT_FILES = ("report.html", "summary.json", "loadings.csv", "scores.csv", "influence.csv")
