"""False findings, coverage and power in surveys, beside the design-based t test.

python -m benchmarks.surveys [level] [power] [speed] [--samples 400] [--only WORD]

The surveys are simulated, and whom they sample depends on the response. `nhanes` has the real
curves and design of `nhanes_activity`, with a simulated exposure. `speed` needs R with survey.
"""

import argparse
import subprocess
import time
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, stdtr

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA

N_DRAWS, ASKED = 199, 40  # ASKED in each unit, of whom half take part
FORMULA = (
    "age + gender + race + bmi + education + diabetes + mobilityproblem + smokecigs + sys + hdl"
)


def informative(strata, per_stratum, rng, slope=0.0, parts=6, noise=0.5):
    """Units differ in level, slope and exposure. Those whose noise goes with x take part more."""
    count = strata * per_stratum
    unit = np.arange(count).repeat(ASKED)
    stratum, n = unit // per_stratum, len(unit)
    x = 0.5 * rng.normal(size=count)[unit] + rng.normal(size=n)
    age, own = rng.normal(size=n) + 0.3 * x, rng.normal(size=n)
    level = 0.3 * rng.normal(size=count)[unit] + 0.3 * np.cos(stratum) + 0.5 * age + own
    level += x * (slope + 0.15 * rng.normal(size=count)[unit])
    Y = level[:, None] + noise * rng.normal(size=(n, parts))
    chance = (0.15 + 0.8 * expit(1.5 * x * own)) * rng.uniform(0.5, 1, count)[unit] ** 0.5
    kept = rng.random(n) < chance
    design = {"sample_weight": 1 / chance, "strata": stratum, "groups": unit % per_stratum}
    return (
        pd.DataFrame({"x": x, "age": age})[kept],
        Y[kept],
        {k: v[kept] for k, v in design.items()},
    )


@cache
def _nhanes():
    people = pd.read_csv(DATA / "nhanes_activity" / "people.csv", index_col=0)
    return people, pd.read_csv(DATA / "nhanes_activity" / "activity.csv", index_col=0)


def nhanes(rng, slope=0.0):
    """The people over 70, with an exposure that one in seven has, and that clusters in units."""
    people, activity = _nhanes()
    people = people.query("age > 70")
    unit = pd.factorize(people.stratum * 10 + people.psu)[0]
    x = 1.0 * (0.5 * rng.normal(size=unit.max() + 1)[unit] + rng.normal(size=len(unit)) > 1.2)
    Y = activity.loc[people.index].to_numpy()[:, 4:10] / 80 + 3 * slope * x[:, None]
    design = {"sample_weight": people.weight, "strata": people.stratum, "groups": people.psu}
    X = pd.DataFrame({"x": x, "age": people.age.to_numpy()})
    return X, Y, {name: column.to_numpy() for name, column in design.items()}


DESIGNS = {
    "15 strata of 2": partial(informative, 15, 2),
    "30 strata of 2": partial(informative, 30, 2),
    "1 stratum of 30": partial(informative, 1, 30),
    "15 strata of 2, 60 noisy parts": partial(informative, 15, 2, parts=60, noise=5),
    "nhanes": nhanes,
}


def linearised(X, Y, sample_weight, strata, groups):
    """As svyglm: the first column's slopes, their errors, and the design's degrees of freedom."""
    D = np.c_[np.ones(len(X)), X]
    rows = np.linalg.solve(D.T * sample_weight @ D, D.T * sample_weight)
    totals = pd.DataFrame(rows[1][:, None] * (Y - D @ (rows @ Y))).groupby([strata, groups]).sum()
    each = totals.groupby(level=0)
    variances = each.var().mul(each.size(), axis=0).sum().to_numpy()
    return rows[1] @ Y, np.sqrt(variances), len(totals) - each.ngroups


def _one(name, seed, slope):
    X, Y, design = DESIGNS[name](np.random.default_rng(seed), slope)
    estimate, error, freedom = linearised(X, Y.mean(axis=1, keepdims=True), **design)
    found = {"t test": 2 * stdtr(freedom, -abs(estimate[0] / error[0])) <= 0.05}
    for label, linear in ("linear", True), ("default", False):
        options = {"linear": linear, "n_permutations": N_DRAWS, "random_state": seed}
        fit = ms.fit(X, ms.Curves(Y), confounders=["age"], **options, **design)
        effects = fit.part_effects("x", values=[0, 1])
        covers = (effects.lower <= slope) & (slope <= effects.upper)
        found[label] = fit.predictor_tests().pvalues[0] <= 0.05
        found[f"{label}: band covers"] = covers.all() if name != "nhanes" or not slope else np.nan
    return found


def level(name, seeds, slope=0.0):
    return pd.DataFrame([_one(name, seed, slope) for seed in seeds]).mean().to_dict()


def power(name, seeds):
    return level(name, seeds, 0.15)


def speed():
    """Seconds for hdl's effects on the 12 times, and for a loop of svyglm over them."""
    people, activity = _nhanes()
    people = people.dropna(subset=FORMULA.split(" + "))
    design = {"sample_weight": people.weight, "strata": people.stratum, "groups": people.psu}
    Y, times = ms.Curves(activity.loc[people.index]), []
    for _ in range(3):
        start = time.perf_counter()
        ms.part_effects(people, Y, "hdl", formula=FORMULA, linear=True, **design)
        times.append(time.perf_counter() - start)
    script = (
        f"library(survey); setwd('{DATA / 'nhanes_activity'}'); a <- read.csv('activity.csv');"
        "d <- merge(read.csv('people.csv', na.strings = ''), a);"
        "s <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = d);"
        f"cat(system.time(for (y in names(a)[-1]) svyglm(reformulate('{FORMULA}', y), s))[3])"
    )
    printed = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    return {"metricsdr": min(times), "svyglm": float(printed)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["level", "power"])
    parser.add_argument("--samples", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the designs whose names contain this")
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.samples)
    for measure in (each for each in (level, power) if each.__name__ in given.tables):
        rows = [{"study": name} | measure(name, seeds) for name in DESIGNS if given.only in name]
        print(markdown(pd.DataFrame(rows).round(3)), end="\n\n")
    if "speed" in given.tables:
        print(markdown(pd.DataFrame([speed()]).round(3)))
