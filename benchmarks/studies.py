"""Simulated studies in which a careless test reaches a wrong conclusion.

Each takes a generator and returns X, Y, the predictors that matter, and the keywords that describe
the subjects. `effect` adds a true linear effect of x0 where there is none by default.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import metricsdr as ms


def frame(columns, index=None):
    return pd.DataFrame(columns, index).add_prefix("x")


def samples(rng, means, ids=None):
    return ms.Distributions(means[:, None] + rng.normal(size=(len(means), 50)), ids=ids)


def series(rng, n, width, correlation):
    noise = rng.normal(size=(n + 100, width))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=0)[100:]


def fields(rng, sites, width, reach, power=1):
    covariance = np.exp(-((cdist(sites, sites) / reach) ** power)) + 1e-2 * (power > 1) * np.eye(
        len(sites)
    )
    return np.linalg.cholesky(covariance) @ rng.normal(size=(len(sites), width))


def _study(rng, Z, effect, keywords, ids=None):
    """The last column of Z is the noise."""
    Y = samples(rng, Z[:, -1] + effect * Z[:, 0], ids)
    return frame(Z[:, :-1], ids), Y, ["x0"] * bool(effect), keywords


def consecutive_days(rng, effect=0, correlation=0.7, n=364):
    """Unrelated AR(1) series. The ids are dates, and nothing else says so."""
    days = pd.date_range("2021-01-01", periods=n).strftime("%Y-%m-%d")
    return _study(rng, series(rng, n, 5, correlation), effect, {}, days)


def gaps_and_ties(rng, effect=0):
    """200 subjects seen on random days of 150, each with noise of their own too."""
    days = rng.integers(150, size=200)
    Z = series(rng, 150, 5, 0.9)[days] + 0.6 * rng.normal(size=(200, 5))
    return _study(rng, Z, effect, {"dates": days})


def seasons(rng, effect=0):
    """Every series has a yearly cycle with its own phase."""
    days = np.arange(300)
    Z = np.sin(2 * np.pi * (days[:, None] / 300 + rng.random(5))) + 0.7 * series(rng, 300, 5, 0.4)
    return _study(rng, Z, effect, {"dates": days})


def uneven_days(rng, effect=0):
    """The noise grows with the size of x1, which therefore matters."""
    Z = series(rng, 200, 5, 0.7)
    Z[:, [2, 4]] *= np.exp(0.5 * Z[:, [1]])
    X, Y, active, keywords = _study(rng, Z, effect, {"dates": np.arange(200)})
    return X, Y, [*active, "x1"], keywords


def neighbouring_places(rng, effect=0, reach=0.15, n=250, power=1):
    """Unrelated random fields at scattered sites."""
    sites = rng.random((n, 2))
    return _study(rng, fields(rng, sites, 5, reach, power), effect, {"coordinates": sites})


def people_over_days(rng, effect=0):
    """25 people on the same 12 days, with an effect of each person and of each day."""
    person, day = np.divmod(np.arange(300), 12)
    own = series(rng, 12, 125, 0.5).reshape(12, 25, 5)[day, person]
    Z = (rng.normal(size=(25, 5))[person] + series(rng, 12, 5, 0.6)[day] + own) / np.sqrt(3)
    return _study(rng, Z, effect, {"groups": person, "dates": day})


def scattered_visits(rng, effect=0):
    """40 people with five visits each, on days of their own, through common seasons."""
    person, day = np.arange(200) // 5, rng.integers(400, size=200)
    Z = (
        rng.normal(size=(40, 5))[person]
        + series(rng, 400, 5, 0.95)[day]
        + rng.normal(size=(200, 5))
    )
    return _study(rng, Z / np.sqrt(3), effect, {"groups": person, "dates": day})


def counties_over_days(rng, effect=0):
    """40 places on 15 days, with waves that pass through neighbouring places."""
    sites, (place, day) = rng.random((40, 2)), np.divmod(np.arange(600), 15)
    waves = lfilter([0.8], [1, -0.6], fields(rng, sites, 75, 0.2).reshape(40, 15, 5), axis=1)
    Z = fields(rng, sites, 5, 0.2)[place] + series(rng, 15, 5, 0.6)[day] + waves[place, day]
    return _study(rng, Z / np.sqrt(3), effect, {"coordinates": sites[place], "dates": day})


def unequal_sample_sizes(rng, few=50, many=100):
    """Every value is N(0, 1). x0 changes only how many a subject has."""
    X = frame(rng.normal(size=(200, 4))).assign(x0=np.arange(200) % 2)
    return X, ms.Distributions([rng.normal(size=many if arm else few) for arm in X.x0]), [], {}


def unequal_depths(rng, shallow=2000, deep=20_000):
    """One population of 1,000 taxa. x0 changes only the number of reads."""
    X = frame(rng.normal(size=(200, 4))).assign(x0=np.arange(200) % 2)
    shares = np.exp(2.5 * rng.normal(size=1000) + rng.normal(size=(200, 1000)))
    shares /= shares.sum(axis=1, keepdims=True)
    return X, ms.Compositions(rng.multinomial(np.where(X.x0, deep, shallow), shares)), [], {}


def skewed_predictor(rng, n=1000):
    """The response follows log x0, as it might a population. x1 only correlates with that."""
    Z = rng.normal(size=(n, 4))
    X = frame(Z).assign(x0=np.exp(1.5 * Z[:, 0]), x1=0.7 * (Z[:, 0] + Z[:, 1]))
    return X, samples(rng, Z[:, 0] + 0.5 * rng.normal(size=n)), ["x0"], {}


def shared_threshold(rng, n=200, cuts=(0.5,)):
    """A threshold in x0 moves both x1 and the response."""
    Z = rng.normal(size=(n, 4))
    step = 2.0 * (Z[:, :1] > cuts).sum(axis=1)
    X = frame(Z).assign(x1=step + 0.3 * Z[:, 1])
    return X, samples(rng, step + 0.3 * rng.normal(size=n)), ["x0"], {}


def small_survey(rng, n=60, noise=1.8):
    """A plain linear truth, with correlated and skewed predictors and a factor."""
    Z = rng.normal(size=(n, 7)) @ np.linalg.cholesky(0.4 + 0.6 * np.eye(7)).T
    X = frame(Z[:, :6]).assign(x3=np.exp(Z[:, 3] / 2), x4=1.0 * (Z[:, 4] > 0))
    X["soil"] = np.digitize(Z[:, 6], [-1.2, -0.6, 0, 0.6, 1.2]).astype(str)
    signal = np.column_stack([X.x0, 0.35 * X.x1, 0.7 * X.x4]) @ rng.normal(size=(3, 30))
    return X, ms.Vectors(signal + noise * rng.normal(size=(n, 30))), ["x0", "x1", "x4"], {}


def plain_numbers(rng, n=40):
    """A scalar response. The F test finds x1 and x2 a little over half of the time."""
    X = frame(rng.normal(size=(n, 5)))
    y = X.x0 + 2.4 / np.sqrt(n) * (X.x1 + X.x2) + rng.normal(size=n)
    return X, ms.Vectors(y.to_numpy()), ["x0", "x1", "x2"], {}


def many_predictors(rng, n=200, p=100):
    Z = rng.normal(size=(n, p))
    return frame(Z), samples(rng, Z[:, 0] + Z[:, 1] + 0.5 * rng.normal(size=n)), ["x0", "x1"], {}


NEIGHBOURS = {
    "consecutive days": consecutive_days,
    "120 days, correlation 0.95": partial(consecutive_days, correlation=0.95, n=120),
    "3,000 days": partial(consecutive_days, correlation=0.9, n=3000),
    "gaps and ties": gaps_and_ties,
    "seasons": seasons,
    "uneven noise over days": uneven_days,
    "neighbouring places": neighbouring_places,
    "smooth fields": partial(neighbouring_places, reach=0.25, n=150, power=2),
    "people over days": people_over_days,
    "scattered visits": scattered_visits,
    "counties over days": counties_over_days,
}
STUDIES = NEIGHBOURS | {
    "unequal sample sizes": unequal_sample_sizes,
    "unequal depths": unequal_depths,
    "skewed predictor": skewed_predictor,
    "shared threshold": shared_threshold,
    "two shared thresholds": partial(shared_threshold, n=500, cuts=(-0.3, 1)),
    "small survey": small_survey,
}
