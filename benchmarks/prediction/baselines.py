"""The rivals of MetricRegressor. Each takes X, Y and new rows, and returns valid objects.

The first three work on the response as plain vectors, in which distances are those of its metric.
"""

import warnings
from functools import wraps
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.pipeline import make_pipeline

import metricsdr as ms
from metricsdr.spaces.charts import chart_of


def on_components(most, share):
    """Predict at most `most` principal components, no more than hold `share` of the variance."""

    def decorate(predict):
        @wraps(predict)
        def objects(X, Y, new):
            X, new = [(rows - X.mean(axis=0)) / X.std(axis=0) for rows in (X, new)]
            chart = chart_of(Y)
            vectors = chart.vectors(Y)
            mean = vectors.mean(axis=0)
            left, values, axes = np.linalg.svd(vectors - mean, full_matrices=False)
            k = min(most, np.searchsorted((values**2).cumsum(), share * values @ values) + 1)
            predicted = predict(X, left[:, :k] * values[:k], new)
            return chart.objects(mean + predicted.reshape(len(new), k) @ axes[:k])

        return objects

    return decorate


@on_components(30, 0.9999)
def forest(X, scores, new):
    """The share of predictors and the leaf size are tuned by out-of-bag error."""
    y = scores.squeeze()

    def error(options):
        trial = RandomForestRegressor(50, oob_score=True, random_state=0, **options).fit(X, y)
        return np.sum((trial.oob_prediction_ - y) ** 2)

    grid = [{"max_features": f, "min_samples_leaf": m} for f, m in product([0.4, 1.0], [1, 4, 10])]
    return RandomForestRegressor(300, random_state=0, **min(grid, key=error)).fit(X, y).predict(new)


@on_components(6, 0.99)
def boosting(X, scores, new):
    """For each component, as many rounds as a held-out fifth supports, refitted to all rows."""

    def component(y):
        options = {"max_depth": 3, "min_samples_leaf": min(10, len(X) // 10), "random_state": 0}
        trial = HistGradientBoostingRegressor(
            max_iter=500, early_stopping=True, validation_fraction=0.2, **options
        ).fit(X, y)
        rounds = max(int(trial.validation_score_.argmax()), 1)
        model = HistGradientBoostingRegressor(max_iter=rounds, early_stopping=False, **options)
        return model.fit(X, y).predict(new)

    return np.column_stack([component(y) for y in scores.T])


@on_components(6, 0.99)
def gaussian_process(X, scores, new):
    """For each component, a squared exponential kernel with a length for each predictor.

    This is scikit-learn's constant × RBF + white kernel, without its n × n × p gradient. The
    marginal likelihood is maximised on at most 500 rows, and the prediction uses all.
    """

    def kernel(a, b, logs):
        scales = np.exp(-logs[2:])
        return np.exp(logs[0] - cdist(a * scales, b * scales, "sqeuclidean") / 2)

    def loss(logs, Z, y):
        signal = kernel(Z, Z, logs)
        factor = cho_factor(signal + np.exp(logs[1]) * np.eye(len(Z)), lower=True)
        alpha, inverse = cho_solve(factor, y), np.tril(lapack.dpotri(factor[0], lower=True)[0])
        W = inverse + np.tril(inverse, -1).T - np.outer(alpha, alpha)
        noise, scaled = np.exp(logs[1]) * W.trace() / 2, Z * np.exp(-logs[2:])
        W *= signal
        lengths = W.sum(axis=1) @ scaled**2 - ((W @ scaled) * scaled).sum(axis=0)
        value = y @ alpha / 2 + np.log(factor[0].diagonal()).sum()
        return value, np.r_[W.sum() / 2, noise, lengths]

    def component(y):
        start = np.r_[0, -1, np.full(X.shape[1], np.log(X.shape[1]) / 2)]
        rows, options = np.random.default_rng(0).permutation(len(X))[:500], {"maxiter": 30}
        bounds, data = [(-9, 7)] * len(start), (X[rows], y[rows])
        logs = minimize(loss, start, data, jac=True, bounds=bounds, options=options).x
        factor = cho_factor(kernel(X, X, logs) + np.exp(logs[1]) * np.eye(len(X)))
        return kernel(new, X, logs) @ cho_solve(factor, y)

    return np.column_stack([component(y / y.std()) * y.std() for y in scores.T])


def pipeline(X, Y, new):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is no evidence")
        return make_pipeline(ms.MetricSDR(), ms.FrechetRegression(True)).fit(X, Y).predict(new)


def global_frechet(X, Y, new):
    return ms.FrechetRegression().fit(X, Y).predict(new)


def stack(X, Y, new):
    return ms.MetricRegressor().fit(X, Y).predict(new)


BASELINES = {
    "forest": forest,
    "boosting": boosting,
    "Gaussian process": gaussian_process,
    "MetricSDR, then local": pipeline,
    "global Fréchet": global_frechet,
}
