"""Every constant of MetricSDR. None is an option.

Each is derived (it follows from the method or from arithmetic), cited, or tuned (on the paper's
designs, the development designs of benchmarks/own_designs.py and benchmarks/real_data.py).
"""

import numpy as np

# Response scores
FEWEST_LANDMARKS, MOST_LANDMARKS = 100, 200  # tuned: between these, a third of the subjects
RANK_AXES = 10  # tuned: principal components of the ranked distances
MAJOR_AXES, ALL_AXES = 4, 40  # tuned: principal coordinates used as they are, and computed
CLIP_RADIUS = 3.0  # tuned: in upper quartiles of the subjects' distances from the centre
SPREAD_AXES, SPREAD_WEIGHT = 2, 0.5  # tuned: the scores for the noise's shape, and their size
SPREAD_NEEDS_SHARE = 0.15  # tuned: of the variation in the minor axes, for those scores to be used
COORDINATE_AXES, COORDINATE_CLIP_RADIUS = 5, 10.0  # tuned: as above, for the plain coordinates
LINEAR_RANK_WEIGHT = 0.5  # tuned: of ranks in the linear estimate, and of local scores in a cut
NEGLIGIBLE = 1e-6  # derived: just above the rounding of single precision

# Local scores
FOLDS = 10  # cited: the usual number in cross-validation
RIDGE_AXES = (6, 20)  # tuned: each view of the minor axes has the next one's variance for a ridge
SPARSE_POWER = 0.4  # derived: a part's log odds rise by this times z², if an effect's z has sd 2
SPARSE_ROUNDS = 3  # tuned: between the direction and the parts that matter
LOCAL_LEVELS = (0.05, 0.01)  # tuned: at which noise gains a score; and among many predictors
DOMINANT_SCORES = 2  # tuned: principal components of the other scores, which a new one must add to
LOCAL_WEIGHT = 0.75  # tuned: its size

# The link
LINK_TERMS = (16, 40, 60, 70)  # tuned: cosines for one index, two, three, and more
SUBJECTS_PER_TERM = 2.5  # tuned: at least
SQUASH_SCALE = 2.0  # tuned: an index u enters the cosines as u / √(SQUASH_SCALE² + u²)
COSINE_RANGE = 0.8  # tuned: the data stop short of the ends, where every cosine is flat
SPECTRAL_DECAY = 1.5  # tuned: the power by which a term's prior variance falls with roughness
ADDITIVITY = 0.7  # tuned: 0 treats all directions alike; 1 favours terms in a single index
QUADRATIC_SCALE = 0.5  # tuned: the prior deviation of a square, that of an index being 1
PENALTIES = np.exp(np.arange(-9, 9, 0.5))  # derived: from interpolation to a constant fit

# Canonical variates
PILOT_PENALTY = 0.02  # tuned: the roughness penalty under which they are found
NOISE_FLOOR = 0.02  # tuned: the least noise of any score, as a share of the largest
LEAST_VARIATE_GAIN = 2.0  # cited: Akaike's (1974) cost of a parameter, in deviance
FINAL_VARIATE_GAIN = 15.0  # tuned: in the final fits, about what the best mix of noise scores gains
SPARE_VARIATES = 6  # tuned: at most this many more variates than indices are fitted

# Weights
T_DEGREES = 20.0  # tuned: the degrees of freedom of the Student-t errors
MOST_LEVERAGE = 0.9  # tuned: it bounds the inflation of a leave-one-out residual
VARIANCE_POWER = 0.85  # tuned: 1 would follow the fitted noise level in full, and 0 ignore it
VARIANCE_OFFSET = 0.1  # tuned: added to squared residuals before their logarithm is taken
LEAST_FLATTENING = 0.3  # tuned: the weights never take more than the rest of the curvature
HALF_IMPORTANCE = 2.0  # tuned: the signal-to-noise ratio at which a variate counts by half

# Moment estimates
LEVERAGE_SCALE = 2.0  # tuned: a subject's weight is 1 / (this + its mean squared predictor)
RESIDUAL_SCALE = 8.0  # tuned: it is divided by (this + its squared residual / the median one)
LENGTH_OFFSET = 0.2  # tuned: added to mean squares when rows are brought to nearly one length
RIDGE = 1.5  # tuned: times p / n
SCALING_FLOOR = 0.05  # tuned: scores of smaller variance are not brought to full size
STRICT_RANK_FLOOR, RANK_FLOOR = 0.01, 0.002  # tuned: likewise, for canonical correlations
LEADING_VARIATES = 3  # tuned: those whose products suggest the next direction

# The search
MOST_INDICES = 6  # tuned: the link's terms cannot fill more dimensions
MOST_SEARCHED, MOST_COMPARED = 4000, 1500  # tuned: subjects in the search, and to compare starts
HOPELESS = 0.4  # tuned: an index that has gained under this share of its cost is not refined
QUICK_ROUNDS = ((1, 3), (2, 1))  # tuned: steps taken in each round, and starts kept after it
THOROUGH_ROUNDS = ((3, 5), (3, 1))  # tuned
THOROUGH_BELOW, THOROUGH_BREADTH = 15, 3  # tuned: subjects per predictor; starts per moment
SEARCH_NOISE_FLOOR = 0.2  # tuned: far from the optimum, minor scores only mislead
SAME_SPAN = 0.05  # tuned: the sum of squared sines below which two starts count as one
LONGEST_STEP = 0.5  # tuned: in radians
SEARCH_STEPS, FINAL_STEPS = 8, 12  # tuned: at most
SEARCH_TOLERANCE, FINAL_TOLERANCE = 2.0, 0.3  # tuned: the least deviance that a step must promise
PARAMETER_COST = 6.0  # tuned: in deviance
CROWDING_POWER, LEAST_CROWDING = 4, 0.01  # tuned: (d·p / n)^power changes that cost, from this on
LINK_MISFIT = 0.001  # tuned: how much of a near-perfect fit a spare index can gain by chance

# The average of the two final fits
COORDINATE_NOISE_FLOOR = 0.04  # tuned: NOISE_FLOOR for the plain coordinates
SCORES_OVERFIT = 20  # tuned: the fit to the scores errs 1 + this / n times its sandwich's estimate
MOST_SHIFT = 2.0  # tuned: the squared shift from that fit that is taken in full, over its variance

# Shrinkage towards the linear estimate
IMPRECISE = (0.12, 0.2)  # tuned: a direction's standard error at which it sets in, and is whole
CHANCE_GAIN = (2.5, 4.5)  # tuned: deviance per parameter at which it starts to fade, and is gone
SMALL_SAMPLE = 170  # tuned: at this n, that error counts double, and chance gains an index's more
CROWDED = 0.25  # tuned: at this p / n, chance gains twice as much
MOST_SHRINKAGE = 0.8  # tuned
