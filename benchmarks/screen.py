"""The screen on real responses, with simulated predictors.

Run: python -m benchmarks.screen {tails,dependent,speed} [predictors] [seed]
"""

import resource
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

import metricsdr as ms
from benchmarks import real_data
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA

LEVELS = (0.05, 1e-3, 1e-4, 1e-5)
AT_ONCE = 50_000


def activity():
    curves = pd.read_csv(DATA / "nhanes_activity" / "activity.csv", index_col=0)
    people = pd.read_csv(DATA / "nhanes_activity" / "people.csv", index_col=0)
    return people[:1000].reset_index(), ms.Curves(curves.to_numpy()[:1000])


def gut(name):
    samples = pd.read_csv(DATA / name / "samples.csv", index_col=0)
    shares = pd.read_csv(DATA / name / "shares.csv.gz", index_col=0).loc[samples.index]
    return samples.reset_index(), ms.Compositions(shares.to_numpy())


def normal(rng, n, p):
    return rng.standard_normal((n, p), dtype=np.float32)


def variants(rng, n, p, carriers):
    return rng.random((n, p), dtype=np.float32) < carriers / n


def ratios(draw, Y, count, confounders=None, **ties):
    """How often a null predictor's p-value is below each level, as a multiple of that level."""
    pvalues = []
    for start in range(0, count, AT_ONCE):
        X = pd.DataFrame(draw(min(AT_ONCE, count - start)), copy=False)
        if confounders is not None:
            X = X.join(confounders)
            ties["confounders"] = list(confounders)
        pvalues.append(ms.screen(X, Y, **ties).pvalues)
    pvalues = np.concatenate(pvalues)
    return {level: np.mean(pvalues <= level) / level for level in LEVELS if level * count >= 2}


def tails(count, rng):
    responses = {
        "activity": activity()[1],
        "gut": gut("colorectal_cohorts")[1],
        "Texas": real_data.texas()[1].stored(),
        "simulated 5% of cases": ms.Vectors(1.0 * (rng.random(500) < 0.05)),
    }
    kinds = {
        "log-normal": lambda rng, n, p: np.exp(1.5 * normal(rng, n, p)),
        "5 carriers": partial(variants, carriers=5),
        "20 carriers": partial(variants, carriers=20),
    }
    for name, Y in responses.items():
        for kind, draw in kinds.items():
            found = ratios(partial(draw, rng, len(Y)), Y, count)
            yield {"response": name, "predictors": kind, **found}


def dependent(count, rng):
    """Predictors that share the response's confounders, groups, dates or places."""
    people, Y = activity()
    age = ((people.age - people.age.mean()) / people.age.std()).to_numpy()[:, None]
    held = people[["age", "gender"]]
    yield {"study": "activity: a curve in age"} | ratios(
        lambda p: age**2 + normal(rng, 1000, p), Y, count, held
    )
    yield {"study": "activity: variants of the old"} | ratios(
        lambda p: variants(rng, 1000, p, 60) & (age > 1), Y, count, held
    )
    samples, Y = gut("ibd_gut")
    person, site = (pd.factorize(samples[name])[0] for name in ("participant_id", "site_name"))
    groups, n = samples[["site_name", "participant_id"]], person.max() + 1
    week = samples.week_num.to_numpy()[:, None] / 20
    draws = {
        "of people and sites": lambda p: normal(rng, n, p)[person] + normal(rng, 9, p)[site],
        "variants of people": lambda p: variants(rng, n, p, 8)[person],
        "own slopes": lambda p: normal(rng, n, p)[person] * week + normal(rng, len(week), p) / 2,
    }
    for kind, draw in draws.items():
        yield {"study": f"gut: {kind}"} | ratios(draw, Y, count, groups=groups)
    Y = real_data.bike_sharing()[1]
    for memory in (0, 0.9, 0.99):
        yield {"study": f"bikes: autocorrelation {memory}"} | ratios(
            lambda p, a=memory: lfilter([1], [1, -a], normal(rng, len(Y), p), axis=0),
            *(Y, count),
            dates=np.arange(len(Y)),
        )
    places = pd.read_csv(DATA / "texas_covid" / "centroids.csv")[["longitude", "latitude"]]
    root = np.linalg.cholesky(np.exp(-cdist(places, places) / 3))
    yield {"study": "Texas: smooth maps"} | ratios(
        lambda p: root @ normal(rng, 254, p), real_data.texas()[1], count, coordinates=places
    )


def speed(count, rng):
    X, Y = rng.standard_normal((1000, count)), gut("ibd_gut")[1][:1000]
    start, cpu = time.perf_counter(), time.process_time()
    ms.screen(X, Y)
    yield {
        "seconds": time.perf_counter() - start,
        "processor seconds": time.process_time() - cpu,
        "peak GB, with X": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[2:]]
    count, seed = *given, *[100_000, 0][len(given) :]
    part = {part.__name__: part for part in (tails, dependent, speed)}[sys.argv[1]]
    print(markdown(pd.DataFrame(part(count, np.random.default_rng(seed))).rename(columns=str)))
