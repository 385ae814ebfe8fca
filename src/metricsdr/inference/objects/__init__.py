"""Objects as predictors: what their minor axes and single parts know, tested and held fixed."""
