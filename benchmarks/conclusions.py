"""False findings and power, on the studies of benchmarks.studies and on real responses.

python -m benchmarks.conclusions [size] [power] [neighbours] [real] [directions]
"""

import argparse
import os
import warnings
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import t

import metricsdr as ms
from benchmarks import studies

DRAWS = {"n_permutations": 199}


def draws(name, study, options, **more):
    if not options.only or any(part in name for part in options.only):
        for repeat in range(options.repeats):
            yield study(
                np.random.default_rng([options.seed, repeat, zlib.crc32(name.encode())]), **more
            )


def share(values):
    return f"{np.mean(values):.1%}" if np.size(values) else ""


def size(options):
    for name, study in studies.STUDIES.items():
        overall, each, family = [], [], []
        for X, Y, active, keywords in draws(name, study, options):
            null = ms.predictor_tests(X, Y, **DRAWS, **keywords).table().drop(active)
            each.append(null["pvalue"] <= 0.05)
            family.append(null["adjusted"].min() <= 0.05)
            overall.append(
                ms.association_test(X, Y, confounders=active, **DRAWS, **keywords).pvalue
            )
        if each:
            yield {
                "study": name,
                "overall": share(np.array(overall) <= 0.05),
                "each predictor": share(each),
                "worst predictor": share(np.mean(each, axis=0).max()),
                "any, adjusted": share(family),
            }


def freedman_lane(X, values, name, rng):
    """The permutation F test of one predictor."""
    others = np.c_[
        np.ones(len(X)), pd.get_dummies(X.drop(columns=name), dtype=float, drop_first=True)
    ]
    Q = np.linalg.qr(np.c_[others, X[name]]).Q
    residuals = values - Q[:, :-1] @ (Q[:, :-1].T @ values)
    orders = [np.arange(len(X)), *(rng.permutation(len(X)) for _ in range(199))]
    explained = ((Q.T @ residuals[orders]) ** 2).sum(axis=2)
    F = explained[:, -1] / ((residuals**2).sum() - explained.sum(axis=1))
    return np.mean(F[0] <= F)


def power(options):
    """Of the weak predictors of a linear truth, beside the F test, and with needless dates."""
    cases = {f"numbers, n = {n}": partial(studies.plain_numbers, n=n) for n in (40, 200)}
    for n, noise in ((40, 1.5), (60, 1.8), (200, 4)):
        cases[f"survey, n = {n}"] = partial(studies.small_survey, n=n, noise=noise)
    rng = np.random.default_rng(options.seed)
    for name, study in cases.items():
        found = [
            [
                ms.predictor_tests(X, Y, **DRAWS).table()["pvalue"][active[1:]],
                ms.predictor_tests(X, Y, dates=range(len(X)), **DRAWS).table()["pvalue"][
                    active[1:]
                ],
                [freedman_lane(X, Y.values, column, rng) for column in active[1:]],
            ]
            for X, Y, active, _ in draws(name, study, options)
        ]
        if found:
            ours, dated, F = (np.array(found) <= 0.05).mean(axis=(0, 2))
            rates = {"F test": share(F), "ours": share(ours), "with needless dates": share(dated)}
            yield {"study": name, **rates, "ours / F": f"{ours / F:.2f}"}


def neighbours(options):
    """Power beside generalised least squares on the subjects' means, with the true covariance."""
    lags = np.abs(np.subtract.outer(np.arange(364), np.arange(364)))
    covariances = {
        "consecutive days": lambda _: 0.7**lags,
        "neighbouring places": lambda k: np.exp(-cdist(k["coordinates"], k["coordinates"]) / 0.15),
    }
    for name, covariance in covariances.items():
        found = []
        for X, Y, _, keywords in draws(name, studies.STUDIES[name], options, effect=0.15):
            root = np.linalg.cholesky(covariance(keywords) + np.eye(len(X)) / 50)
            white = np.linalg.solve(root, np.c_[np.ones(len(X)), X.iloc[:, ::-1], Y.values.mean(1)])
            R, freedom = np.linalg.qr(white, mode="r"), len(X) - 5
            oracle = 2 * t.sf(abs(R[-2, -1] / R[-1, -1]) * np.sqrt(freedom), freedom)
            found.append([ms.predictor_tests(X, Y, **DRAWS, **keywords).pvalues[0], oracle])
        if found:
            ours, oracle = (np.array(found) <= 0.05).mean(axis=0)
            yield {"study": name, "ours": share(ours), "known covariance": share(oracle)}


def real_studies(folder):
    """Real responses, with predictors that cannot matter."""

    def rotated(X, Y, rng):
        shift = rng.integers(30, len(X) - 30)
        return pd.DataFrame(np.roll(X, shift, axis=0), X.index, X.columns), Y, [], {}

    def read(name):
        return pd.read_csv(folder / name, index_col=0)

    weather = read("bike_sharing/days.csv")[["temp", "hum", "windspeed"]]
    bikes = ms.Curves(read("bike_sharing/hourly_counts.csv"), times=range(24)).stored()
    sites = read("texas_covid/centroids.csv")[["longitude", "latitude"]]
    sites, rates = ms.align(sites, ms.Distributions(read("texas_covid/rates_7day_per100k.csv")))

    def spatial(rng):
        X = studies.fields(rng, sites.to_numpy(), 4, rng.uniform(1, 4))
        return studies.frame(X, sites.index), rates, [], {"coordinates": sites}

    X, Y = ms.datasets.flights()
    return {
        "flights, rotated weather": partial(rotated, X, Y.stored()),
        "bike sharing, rotated weather": partial(rotated, weather, bikes),
        "Texas, random fields": spatial,
    }


def real(options):
    for name, study in real_studies(
        Path(os.environ.get("METRICSDR_DATA", "../shared/data"))
    ).items():
        found = [
            [
                ms.association_test(X, Y, **DRAWS, **keywords).pvalue,
                ms.predictor_tests(X, Y, **DRAWS, **keywords).adjusted.min(),
                ms.predictor_tests(X, Y, linear=True, dates=False, **DRAWS).adjusted.min(),
            ]
            for X, Y, _, keywords in draws(name, study, options)
        ]
        if found:
            rates = map(share, (np.array(found) <= 0.05).T)
            columns = "overall", "a predictor named", "by PERMANOVA, as if independent"
            yield {"study": name, **dict(zip(columns, rates, strict=True))}


def directions(options):
    """MetricSDR's dimension and its coverage of the null loadings, where x0 alone has an effect."""
    for name, study in studies.STUDIES.items():
        if name.startswith(("unequal", "small")):  # these have no one direction
            continue
        more, covered, right = {"effect": 1} if name in studies.NEIGHBOURS else {}, [], []
        for X, Y, _, keywords in draws(name, study, options, **more):
            result = ms.bootstrap(ms.MetricSDR(), X, Y, **keywords)
            covered.append((result.lower * result.upper <= 0)[0, 1:])
            right.append(len(result.estimate) == 1)
        if right:
            worst = np.mean(covered, axis=0).min()
            rates = {"coverage": share(covered), "worst loading": share(worst)}
            yield {"study": name, "one direction": share(right), **rates}


def main():
    tables = {f.__name__: f for f in (size, power, neighbours, real, directions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--only", nargs="*", help="parts of the studies' names")
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    for name in options.tables:
        print(f"\n## {name}\n")
        for k, row in enumerate(tables[name](options)):
            if k == 0:
                print("|", " | ".join(row), "|\n|" + " --- |" * len(row))
            print("|", " | ".join(row.values()), "|", flush=True)


if __name__ == "__main__":
    main()
