"""False findings, coverage and power where follow-up, wear or scans differ between two arms.

python -m benchmarks.unequal_data [level] [power] [--samples 400] [--only WORD]
python -m benchmarks.unequal_data own-times | complete     (times one report of 20,000 curves)

All is simulated, but for the readings of `hall_glucose`, whose people get their arms at random.
`power` needs R with nlme, which fits the rivals to the same samples.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.markdown import markdown

N, IN_R = 80, 60  # subjects; and samples for the rivals, which are slow
VISITS = np.linspace(0, 1, 6)


def _deviation(rng, t):
    shapes = np.array([t**0, np.sin(2 * np.pi * t), np.cos(2 * np.pi * t), 2 * t - 1])
    return rng.normal(size=4) * [1, 0.6, 0.5, 0.4] @ shapes + 0.3 * rng.normal(size=len(t))


def schedules(rng, arm, shift):
    t = np.linspace(0, 1, 5) if arm else np.r_[0, 0.12, 0.38, 0.62, 1]
    return t, 30 * np.exp(-3 * t) * np.sqrt(t) + rng.normal(shift + rng.normal(0, 0.7), 0.3, 5)


def follow_up(rng, arm, shift):
    t = VISITS[: rng.integers(1 if arm else 4, 7)]
    return t, 5 * t + shift + _deviation(rng, t)


def dropout(rng, arm, shift):
    """A high value ends follow-up, in one arm only."""
    deviation = _deviation(rng, VISITS)
    leaves = rng.uniform(size=6) < (0.15 * (1 + np.tanh(deviation)) if arm else 0.05)
    kept = np.r_[0, leaves[:-1]].cumsum() == 0
    return VISITS[kept], (5 * VISITS + shift + deviation)[kept]


def own_times(rng, arm, shift):
    t = np.sort(rng.uniform(0, 0.7 if arm else 1, rng.integers(1, 10)))
    return t, 5 * np.sqrt(t) + shift + _deviation(rng, t)


def curves(draw):
    def study(rng, effect):
        X = pd.DataFrame({"arm": np.arange(N) % 2, "z": rng.normal(size=N)})
        X["z"] += X["arm"] / 2
        times, values = zip(
            *(draw(rng, a, effect * a + z / 2) for a, z in X.to_numpy()), strict=True
        )
        return X, ms.Curves(values, times=times)

    return study


@cache
def _glucose():
    folder = Path(os.environ.get("METRICSDR_DATA", "../shared/data")) / "hall_glucose"
    readings = pd.read_csv(folder / "readings.csv.gz", dtype={"glucose": str})
    levels = readings["glucose"].replace("Low", "40").astype(float)
    return [own.to_numpy() for _, own in levels.groupby(readings["id"])]


def wear(first):
    def study(rng, effect):
        arm, samples = rng.permutation(len(_glucose())) % 2, []
        for short, readings in zip(arm, _glucose(), strict=True):
            start = 0 if first else rng.integers(len(readings) - 288)
            samples.append(readings[start : start + 288] + effect if short else readings)
        return pd.DataFrame({"arm": arm}), ms.Distributions(samples)

    return study


def scans(rng, effect, n=40, k=8):
    """The effect is on the covariance of one pair."""
    arm = np.arange(n) % 2
    truths = (
        np.eye(k) + 0.3 + effect * np.multiply.outer(arm, np.add.outer(range(k), range(k)) == 1)
    )
    sizes = np.where(arm, 60, 200)
    points = (
        np.linalg.cholesky(S) @ rng.normal(size=(k, m)) for S, m in zip(truths, sizes, strict=True)
    )
    return pd.DataFrame({"arm": arm}), ms.Covariances(list(map(np.cov, points))).with_sizes(sizes)


# Wald's test of all the arm's coefficients.
_ARM_BY_TIME = (
    "m <- {}; k <- grepl('arm', names(b <- m${}));"
    "pchisq(sum(b[k] * solve(vcov(m)[k, k], b[k])), sum(k), lower.tail = FALSE)"
)
GLS = _ARM_BY_TIME.format(
    "gls(y ~ 0 + f + f:arm + f:z, d, corSymm(form = ~ visit | id),"
    "varIdent(form = ~ 1 | f), control = list(apVar = FALSE))",
    "coefficients",
)
SPLINES = _ARM_BY_TIME.format(
    "lme(y ~ poly(t, 7) + arm + arm:t + z, d, ~ t | id, control = list(opt = 'optim'))",
    "coefficients$fixed",
)
# Westfall and Young's largest Welch statistic, on the parts as they were measured.
LARGEST_T = (
    "y <- t(matrix(d$y, max(d$visit))); a <- d$arm[d$visit == 1] == 1;"
    "v <- function(y) colSums(sweep(y, 2, colMeans(y))^2) / nrow(y) / (nrow(y) - 1);"
    "s <- function(a) max((colMeans(y[a, ]) - colMeans(y[!a, ]))^2 / (v(y[a, ]) + v(y[!a, ])));"
    "mean(c(replicate(199, s(sample(a))), Inf) >= s(a))"
)
# Of each person's mean, which short wear does not bias as it does the quantiles.
WELCH = "t.test(y ~ arm, aggregate(y ~ id + arm, d, mean))$p.value"
DESIGNS = {
    "visit schedules": (curves(schedules), 0.5, SPLINES),
    "follow-up by arm": (curves(follow_up), 0.8, GLS),
    "dropout after high values": (curves(dropout), 0.8, GLS),
    "own times, shorter in one arm": (curves(own_times), 0.8, SPLINES),
    "the first day's wear against six": (wear(first=True), 10, WELCH),
    "any day's wear against six": (wear(first=False), 10, WELCH),
    "scans of 60 points against 200": (scans, 0.16, LARGEST_T),
}


def _studies(name, seeds, effect):
    return (
        DESIGNS[name][0](np.random.default_rng([seed, list(DESIGNS).index(name)]), effect)
        for seed in seeds
    )


def level(name, seeds):
    tables = (
        ms.predictor_tests(X, Y, n_permutations=199).table() for X, Y in _studies(name, seeds, 0)
    )
    found = pd.DataFrame(table.loc["arm", ["pvalue", "spread_pvalue"]] for table in tables) <= 0.05
    return dict(zip(["false findings", "of spread"], found.mean(), strict=True))


def power(name, seeds):
    """And coverage, since a band with no effect holds zero whenever the test does."""
    _, effect, rival = DESIGNS[name]
    found, covered, tables = [], [], {}
    for k, (X, Y) in enumerate(_studies(name, seeds, effect)):
        fit = ms.fit(X, Y, n_permutations=199)
        band = fit.part_effects("arm").table()
        truth = effect * (band.index == "0 × 1" if isinstance(Y, ms.Covariances) else 1)
        covered.append(not ((band["lower"] > truth) | (band["upper"] < truth)).any())
        found.append(fit.predictor_tests().table().loc["arm", "pvalue"] <= 0.05)
        if k < IN_R:
            tables[k] = _long(X, Y)
    theirs = _in_r(pd.concat(tables, names=["sample"]), rival).dropna()
    return {
        "band covers": np.mean(covered),
        "power": np.mean(found),
        "fitted in R": len(theirs),
        "power in those": np.mean(np.array(found)[theirs.index]),
        "R's": np.mean(theirs <= 0.05),
    }


def _long(X, Y):
    rows = (
        Y.observations()
        if isinstance(Y, ms.Curves)
        else [(range(len(y)), y) for y in Y.parts().values]
    )
    long = [(i, t, y) for i, own in enumerate(rows) for t, y in zip(*own, strict=True)]
    return pd.DataFrame(long, columns=["id", "t", "y"]).join(X, on="id")


def _in_r(table, code):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "samples.csv")
        script = (
            f"library(nlme); set.seed(0); all <- read.csv('{path}');"
            "for (d in split(all, all$sample)) { d$visit <- as.integer(d$f <- factor(d$t));"
            f"cat(tryCatch({{ {code} }}, error = function(e) NaN), '') }}"
        )
        printed = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    return pd.Series(list(map(float, printed.split())))


def report(own, n=20_000):
    """Eight visits each, or complete curves at the 101 times to which those are completed."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 4))).add_prefix("x").assign(arm=np.arange(n) % 2)
    times = np.sort(rng.uniform(size=(n, 8))) if own else np.tile(np.linspace(0, 1, 101), (n, 1))
    values = np.array([_deviation(rng, t) for t in times]) + times * (X[["x0"]].to_numpy() + 5)
    start = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        ms.analyze(X, ms.Curves(values, times=times if own else times[0])).save(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.process_time() - start:.0f} s of processor time, {peak:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power"])
    parser.add_argument("--samples", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the designs whose names contain this")
    given = parser.parse_args()
    for kind in {"own-times", "complete"} & set(given.tables):
        report(kind == "own-times")
    seeds = range(given.first_seed, given.first_seed + given.samples)
    for measure in (each for each in (level, power) if each.__name__ in given.tables):
        rows = [{"study": name} | measure(name, seeds) for name in DESIGNS if given.only in name]
        print(markdown(pd.DataFrame(rows).round(3)), end="\n\n")
