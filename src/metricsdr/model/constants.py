"""Every number that the model depends on. Tests show what goes wrong without each tuned one."""

LEVEL = 0.05
N_DRAWS = 999

# Tuned.
UNDERSMOOTHING = 0.05  # the share of the degrees of freedom that curves may take beyond REML's
UNEVENNESS = 0.5  # the prior standard deviation of a sandwich over the pooled variance
GARROTE = 4  # the z² below which a predictor has no bearing on the noise's size
CURVE_SIZE = 10  # columns in a predictor's curve
TESTED_CURVES = 5  # the first of them, in which a test looks for a bend
SKEWED = 0.9  # the R² with its own normal scores, below which a predictor's ranks are tested too
SHAPE_HANDICAP = 1.2  # in standard deviations: most links have a trend, and a bend must show more
VIEW_HANDICAP = 0.3  # likewise for the views other than the metric's, which the user chose
MAJOR_AXES = 6  # of the residuals: bends are sought along them, and the minor axes lie beyond
HARMONICS = 4  # of each cycle in the dates
KERNEL_RANGES = 5  # of the exponential kernels over dates and places
SMOOTH_LEAD = 50  # the weight of the smooth kernels in the fields' basis
MEDIAN_STEPS = 5  # from the fitted mean towards the median, about which scatter is measured
NEAREST_SHARE = 0.1  # of the rows count alike, or a robust centre would settle on one of them
MOST_LEVERAGE = 0.9  # it bounds the inflation of a leave-one-out residual in the shares

# Limits of work. Past each, an approximation keeps the cost linear.
MOST_UNITS = 512  # that are drawn one by one; likewise the cells of dates and places
MOST_LANDMARKS, MOST_AXES = 500, 100
MOST_SAMPLED_PARTS = 300  # from which the axes that all parts share are estimated
MOST_EXACT = 2000  # subjects whose every axis is kept under linear=True
MOST_IN_PRODUCTS, MOST_STEPS = 25, 8
MOST_COLUMNS = 600  # in all curves together, and terms in a formula
NEGLIGIBLE = 0.1  # a column's variance over the noise's, below which the regression omits it
# A first look at the trend settles most estimators' fits. No full test overturns this many sd.
GLANCE_DRAWS, GLANCE_LANDMARKS, BEYOND_DOUBT = 99, 60, 5.5
FLOATS_AT_ONCE = 1 << 20
SUBSAMPLES, SUBSAMPLED_FLOATS = 16, 2_000_000  # they leave a sixteenth of one's added variance
