"""Coverage of the intervals, and size and power of the tests, on simulated data.

python -m benchmarks.calibration [coverage] [size] [power] [cost]
"""

import argparse
import os
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import metricsdr as ms
from metricsdr.reduction.subspaces import rotated_onto

P = 6
LAGS = np.abs(np.subtract.outer(np.arange(P), np.arange(P)))
# x2 is null, though it is correlated with the active x1.
BASIS = np.array([[1.0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0]])
LINKS = {
    "monotone": lambda u: u,
    "symmetric": lambda u: u**2 / np.sqrt(2),
    "bent": lambda u: u + u**2 / 2,
    "two indices": lambda u: u,
}


@dataclass(frozen=True)
class Design:
    response: str = "distributions"
    link: str = "monotone"
    predictors: str = "normal"
    groups: int | None = None
    strength: float = 1.0
    n: int = 200

    @property
    def covariance(self):
        return (0.95 if self.predictors == "collinear" else 0.5) ** LAGS

    @property
    def basis(self):
        """Uncorrelated scores of unit variance in the population."""
        rows = BASIS[: 2 if self.link == "two indices" else 1]
        return np.linalg.solve(np.linalg.cholesky(rows @ self.covariance @ rows.T), rows)

    def draw(self, rng):
        """X, Y and the groups, which differ in size and share half of all variance."""
        groups = None
        if self.groups:
            extra = rng.integers(self.groups, size=self.n - self.groups)
            groups = np.r_[np.arange(self.groups), extra]

        def normal(width):
            own = rng.standard_normal((self.n, width))
            if groups is None:
                return own
            return (own + rng.standard_normal((self.groups, width))[groups]) / np.sqrt(2)

        X = self._reshaped(normal(P) @ np.linalg.cholesky(self.covariance).T, normal(P), rng)
        u, v = (X[:, 0] + X[:, 1]) / np.sqrt(3), X[:, 3]
        noise = normal(2) / 2
        first = self.strength * LINKS[self.link](u) + noise[:, 0]
        second = self.strength * v * (self.link == "two indices") + noise[:, 1]
        table = pd.DataFrame(X).add_prefix("x")
        if self.predictors == "mixed":
            table["x4"] = pd.cut(table["x4"], [-np.inf, -0.5, 0.5, np.inf]).astype(str)
        return table, self._objects(first, second, rng), groups

    def _reshaped(self, X, noise, rng):
        if self.predictors == "non-linear":
            X[:, 2] = X[:, 1] ** 2 + noise[:, 0] / 2
            X[:, 4] = X[:, 0] * X[:, 1] + noise[:, 1] / 2
            X[:, 5] = np.sin(2 * X[:, 0]) + np.abs(X[:, 1]) * noise[:, 2] / 2
        if self.predictors == "heavy-tailed":
            X /= np.sqrt(rng.chisquare(5, (self.n, 1)) / 3)
        if self.predictors == "mixed":
            X[:, 2] = X[:, 1] + noise[:, 0] / 2 > 0.5
            X[:, 5] = np.exp(X[:, 0] / 2 + noise[:, 1] / 2)
        return X

    def _objects(self, first, second, rng):
        if self.response == "distributions":
            spread = np.log1p(np.exp(1 + second))[:, None]
            return ms.Distributions(first[:, None] + spread * rng.standard_normal((self.n, 50)))
        times = np.linspace(0, 1, 30)
        shapes = np.sin(np.pi * times), np.cos(2 * np.pi * times)
        mean = np.outer(first, shapes[0]) + np.outer(second, shapes[1])
        return ms.Curves(mean + rng.standard_normal(mean.shape) / 2, times=times)

    def labels(self):
        return {
            "response": self.response,
            "link": self.link,
            "predictors": self.predictors,
            "groups": self.groups or "",
        }


CURVES = Design("curves")
PLANE = replace(CURVES, link="two indices")
# Each row takes 60,000 fits, so the slower estimators have fewer.
COVERAGE = {
    "sa-ols": (ms.SurrogateOLS(), [Design(), CURVES, PLANE, Design(groups=50)]),
    "sa-sir": (ms.SurrogateSIR(n_projections=50), [CURVES]),
    "auto": (ms.MetricSDR(), [Design()]),
    "auto-large": (ms.MetricSDR(), [Design(strength=10, n=2000)]),
    "auto-collinear": (ms.MetricSDR(), [replace(CURVES, predictors="collinear")]),
    "auto-2d": (ms.MetricSDR(), [replace(PLANE, groups=50)]),
}
SETTINGS = [
    Design(),
    CURVES,
    Design(groups=50),
    replace(CURVES, groups=20),
    Design(predictors="heavy-tailed"),
    replace(CURVES, predictors="mixed"),
    replace(CURVES, predictors="non-linear", link="bent"),
    Design(predictors="non-linear", link="bent", groups=50),
]


def samples(design, options):
    """Each design has its own stream, so that no two rows of a table share their luck."""
    for repeat in range(options.repeats):
        rng = np.random.default_rng([options.seed, repeat, *repr(design).encode()])
        X, Y, groups = design.draw(rng)
        yield X, Y, {"groups": groups, "random_state": repeat}


def coverage(options):
    for method in options.methods:
        estimator, designs = COVERAGE[method]
        for design in designs:
            covered, widths = [], []
            for X, Y, keywords in samples(design, options):
                result = ms.bootstrap(estimator.at_dimension(len(design.basis)), X, Y, **keywords)
                scale = result.scale
                truth = rotated_onto(design.basis * scale, result.estimate * scale) / scale
                covered.append((result.lower <= truth) & (truth <= result.upper))
                widths.append(result.upper - result.lower)
            each = np.mean(covered, axis=0)
            yield {
                "method": method,
                **design.labels(),
                "coverage": f"{each.mean():.1%}",
                "least and most of any loading": f"{each.min():.1%}, {each.max():.1%}",
                "median width": f"{np.median(widths):.3f}",
            }


def rejected(test, design, options, **more):
    """For each sample, which p-values are at most 5%. With 199 draws that level is attainable."""
    results = [
        test(X, Y, n_permutations=199, **keywords, **more)
        for X, Y, keywords in samples(design, options)
    ]
    if test is ms.association_test:
        return np.array([result.pvalue for result in results]) <= 0.05
    return np.array([[result.pvalues, result.adjusted] for result in results]) <= 0.05


def size(options):
    for design in SETTINGS:
        each = rejected(ms.predictor_tests, design, options)
        rates = {
            "overall, no link": rejected(ms.association_test, replace(design, strength=0), options),
            "overall, given x0 and x1": rejected(
                ms.association_test, design, options, confounders=["x0", "x1"]
            ),
            "x2": each[:, 0, 2],
            "x3, x4, x5": each[:, 0, 3:],
            "any of x2-x5, adjusted": each[:, 1, 2:].any(axis=1),
        }
        yield design.labels() | {name: f"{rate.mean():.1%}" for name, rate in rates.items()}


def power(options):
    for setting in SETTINGS[1:3]:
        for link, strength in [("monotone", 0.15), ("monotone", 0.3), ("symmetric", 0.5)]:
            design = replace(setting, link=link, strength=strength)
            yield design.labels() | {
                "strength": strength,
                "overall": f"{rejected(ms.association_test, design, options).mean():.0%}",
                "x0, x1": f"{rejected(ms.predictor_tests, design, options)[:, 0, :2].mean():.0%}",
            }


def cost(options):
    """CPU time of 500 resamples over that of 500 separate calls, on the Texas counties."""
    X = pd.read_csv(options.texas / "counties.csv", index_col=0).iloc[:, 2:10]
    Y = ms.Distributions(pd.read_csv(options.texas / "rates_7day_per100k.csv", index_col=0))
    X, Y = ms.align(X, Y)
    X, rng = X.to_numpy(), np.random.default_rng(options.seed)

    def one_fit():
        rows = rng.permutation(len(X))[: round(0.6 * len(X))]
        ms.SurrogateOLS().fit(X[rows], Y[rows])

    cases = {
        "sa-OLS stability": (lambda: ms.stability(ms.SurrogateOLS(), X, Y), one_fit),
        "association test": (
            lambda: ms.association_test(X, Y, n_permutations=500),
            lambda: ms.association_test(X, Y, n_permutations=1),
        ),
    }
    for name, (together, alone) in cases.items():
        together()
        yield {"analysis": name, "ratio": f"{seconds(together, 5) / 5 / seconds(alone, 500):.3f}"}


def seconds(function, times):
    start = time.process_time()
    for _ in range(times):
        function()
    return time.process_time() - start


def main():
    studies = {study.__name__: study for study in (coverage, size, power, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--methods", nargs="+", choices=COVERAGE, default=list(COVERAGE))
    options = parser.parse_args()
    options.texas = Path(os.environ.get("METRICSDR_DATA", "../shared/data")) / "texas_covid"
    warnings.simplefilter("ignore", UserWarning)
    for name in options.studies:
        print(f"\n## {name}\n")
        for k, row in enumerate(studies[name](options)):
            if k == 0:
                print("|", " | ".join(row), "|\n|" + " --- |" * len(row))
            print("|", " | ".join(map(str, row.values())), "|", flush=True)


if __name__ == "__main__":
    main()
