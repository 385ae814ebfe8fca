"""Every public route to a finding, on the simulated studies, beside the simplest right rival.

python -m benchmarks.routes [samples] [first seed] [parts of the studies' names]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import stats

import metricsdr as ms
from benchmarks import ordinary_studies as ordinary
from benchmarks import studies
from benchmarks.markdown import markdown

LEVEL = 0.05


def f_test(y, tested, given):
    def unexplained(*columns):
        design = np.column_stack([np.ones(len(y)), *columns])
        return ((y - design @ np.linalg.lstsq(design, y)[0]) ** 2).sum(), len(y) - design.shape[1]

    (less, more), (left, freedom) = unexplained(given), unexplained(given, tested)
    return stats.f.sf((less - left) / (more - freedom) / (left / freedom), more - freedom, freedom)


def t_test(X, Y):
    return f_test(Y.values.mean(axis=1), X["x"], X.drop(columns="x"))


def spline_test(X, Y):
    x = X["x"].to_numpy()[:, None]
    spline = np.c_[x, x**2, x**3, (x - np.quantile(x, [1 / 3, 2 / 3])).clip(0) ** 3]
    return f_test(Y.values.mean(axis=1), spline, X.drop(columns="x"))


def changes_test(X, Y):
    return f_test(np.diff(Y.values.mean(axis=1))[::2], X["x"][::2], np.empty((len(X) // 2, 0)))


def levene(X, Y):
    return stats.levene(*(Y.values.mean(axis=1)[X["x"] == arm] for arm in (0, 1))).pvalue


def largest_t(X, Y):
    logs = Y.parts().values
    return logs.shape[1] * stats.ttest_ind(logs[X["x"] == 0], logs[X["x"] == 1]).pvalue.min()


def constant(size):
    return lambda values: size * np.subtract(values[1:], values[0])[:, None]


def changes(function):
    return lambda values: (function(np.array(values[1:])) - function(values[0]))[:, None]


_SHAPES = np.array(
    [
        np.ones(12),
        np.sin(2 * np.pi * ordinary.T),
        np.cos(2 * np.pi * ordinary.T),
        2 * ordinary.T - 1,
    ]
)
_VARIANCES = np.square([1, 0.6, 0.5, 0.4]) @ _SHAPES**2 + 0.2**2
# For each study, the rival if x matters, and the true effect between any values of x.
ORDINARY = {
    "replicated_settings": (t_test, constant(0.5)),
    "rare_exposure": (t_test, constant(3)),
    "strong_covariates": (t_test, constant(0.3)),
    "square_with_a_proxy": (spline_test, changes(np.square)),
    "treatment_by_time": (changes_test, constant(0.5)),
    "one_minor_taxon": (largest_t, None),
    "saturating_dose": (spline_test, changes(lambda x: 4 * x / (x + 0.3))),
    "skewed_small_arm": (None, lambda _: 2 * np.exp(1.2**2 * _VARIANCES / 2)),
    "spread_alone": (levene, constant(0)),
    **dict.fromkeys(
        ["formula_with_a_confounder", "weekdays", "yearly_cycles"], (None, constant(0))
    ),
    **dict.fromkeys(["dropout", "slopes_of_mean_zero"], (None, constant(0))),
    "curve_as_an_interaction": (None, lambda _: 0),
}


def routes(X, Y, name, truth, keywords):
    """Whether each route finds the term, and whether the band holds its effect."""
    # As confounders, the others are held fixed just the same, and their own tests are spared.
    others = {} if "formula" in keywords else {"confounders": X.columns.drop(name)}
    fit = ms.fit(X, Y, n_permutations=199, **others, **keywords)
    row, parts = fit.effects().table().loc[name], fit.part_effects(name)
    found = {"default": row["pvalue"] <= LEVEL, "spread": row["spread_pvalue"] <= LEVEL}
    if others:
        written = ms.fit(X, Y, name, n_permutations=199, **others, **keywords)
        found["formula"] = written.predictor_tests().pvalues[0] <= LEVEL
    found |= {"share": row["lower"] > 0, "part": parts.found.any()}
    if name in X and X[name].nunique() <= 5:
        found["contrast"] = fit.contrasts(name).adjusted.min() <= LEVEL
    if truth:
        effect = truth(parts.compared)
        found["band covers"] = ((parts.lower <= effect) & (effect <= parts.upper)).all()
    return found


def of_ordinary(name, rng):
    (X, Y, keywords), (rival, truth) = getattr(ordinary, name)(rng), ORDINARY[name]
    term = "x:z0" if name == "curve_as_an_interaction" else "x"
    return routes(X, Y, term, truth, keywords) | ({"rival": rival(X, Y) <= LEVEL} if rival else {})


def of_study(name, rng):
    """Of the first predictor that does not matter."""
    X, Y, active, keywords = studies.STUDIES[name](rng)
    return routes(X, Y, X.columns.drop(active)[0], constant(0), keywords)


def main(count=400, first=0, *only):
    warnings.simplefilter("ignore", UserWarning)
    columns = [
        "study",
        "default",
        "formula",
        "share",
        "part",
        "contrast",
        "band covers",
        "spread",
        "rival",
    ]
    every = dict.fromkeys(ORDINARY, of_ordinary) | dict.fromkeys(studies.STUDIES, of_study)
    print(markdown(pd.DataFrame(columns=columns)))
    for name, measure in every.items():
        if not only or any(part in name for part in only):
            seeds = range(int(first), int(first) + int(count))
            rates = pd.DataFrame(
                measure(name, np.random.default_rng(seed)) for seed in seeds
            ).mean()
            row = (
                pd.DataFrame([{"study": name, **rates}])
                .reindex(columns=columns)
                .astype(object)
                .fillna("")
            )
            print(markdown(row).splitlines()[-1], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
