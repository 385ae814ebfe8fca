"""Score tests of independence, which estimators and the public tests share."""
