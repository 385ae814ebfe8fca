"""Coverage and false findings of the shares, bands and contrasts.

Run: python -m benchmarks.effects TABLE [samples] [first seed], with a key of `TABLES`.
"""

import sys
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import t

import metricsdr as ms
from benchmarks import effect_designs as designs
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA, DATA_SETS


@cache
def true_shares(kind, linear, uneven):
    """From 18,000 independent subjects. That of x3 is exactly zero."""
    shares = []
    for seed in range(3):
        draw = designs.independent(np.random.default_rng([seed, 1]), 6000)[0]
        X, Y, _ = designs.sample(kind, draw, uneven)
        shares.append(ms.effects(X, Y, linear=linear, n_permutations=39).shares)
    return np.mean(shares, axis=0) * [1, 1, 1, 0]


def measured(kind, dependence, seed, linear, uneven):
    draw, keywords = dependence(np.random.default_rng([seed, designs.KINDS.index(kind), 0]))
    X, Y, slope = designs.sample(kind, draw, uneven)
    fit = ms.fit(X, Y, linear=linear, n_permutations=199, random_state=seed, **keywords)
    band, idle, shares = (
        fit.part_effects("x0"),
        fit.part_effects("x2"),
        fit.effects().table().loc[list(X)],
    )
    truth = slope if linear else np.outer(np.subtract(band.compared[1:], band.compared[0]), slope)
    true = true_shares(kind, linear, uneven)
    covered = (shares["lower"] <= true) & (true <= shares["upper"])
    # With groups a true share is divided between two rows, whose sum has no interval.
    covered = covered.astype(float).mask(np.full(len(true), "groups" in keywords))
    return {
        "band covers": ((band.lower <= truth + 1e-9) & (truth - 1e-9 <= band.upper)).all(),
        "false part, x0": band.found[0, slope == 0].any(),
        "false part, x2": idle.found.any(),
        "false test, x2": shares["pvalue"]["x2"] <= 0.05,
        "false test, x3": shares["pvalue"]["x3"] <= 0.05,
        "false q, x2": (idle.qvalues <= 0.05).any(),
        "true parts found": band.found[0, slope != 0].mean(),
        **{f"share of {name}": hit for name, hit in zip(X, covered, strict=True)},
        "R²": fit.effects().r2_interval[0] <= true.sum() <= fit.effects().r2_interval[1],
    }


def one_sample(*case):
    """Now and then a field leaves x2 one subject or none, and the study is refused."""
    try:
        return measured(*case) | {"refused": False}
    except ms.InputError:
        return {"refused": True}


def simulated(count, first, linear=False, uneven=True):
    for kind, dependence in product(designs.KINDS, designs.DEPENDENCE):
        seeds = range(first, first + count)
        rows = pd.DataFrame(one_sample(kind, dependence, seed, linear, uneven) for seed in seeds)
        yield {
            "response": kind.__name__,
            "dependence": dependence.__name__,
            **rows.astype(float).mean(),
        }


def fitted(count, first):
    """Whether the band holds the mean curve at all three values of x0, the others as they are."""
    for dependence, uneven in product(designs.DEPENDENCE[:2], (False, True)):
        hits = []
        for seed in range(first, first + count):
            draw, keywords = dependence(np.random.default_rng(seed))
            X, Y, _ = designs.sample(designs.curves, draw, uneven)
            band = ms.fitted_objects(X, Y, "x0", random_state=seed, **keywords)
            x0 = np.resize(band.values, len(X))
            truth = designs.curves(draw, x0, np.full(len(X), X.x1.mean()), 0)[0].values[:3]
            hits.append(((band.lower <= truth) & (truth <= band.upper)).all())
        yield {"dependence": dependence.__name__, "uneven": uneven, "band covers": np.mean(hits)}


def narrower(X, Y, name):
    """Than Bonferroni's band from HC3 standard errors and Student's quantile."""
    band, values = ms.part_effects(X, Y, name, linear=True), Y.parts().values
    inverse = np.linalg.pinv(design := np.c_[X, np.ones(len(X))].astype(float))
    free = 1 - (design * inverse.T).sum(axis=1, keepdims=True)
    residuals = (values - design @ (inverse @ values)) / free
    errors = np.sqrt(inverse[X.columns.get_loc(name)] ** 2 @ residuals**2)
    bonferroni = 2 * t.isf(0.025 / values.shape[1], len(X) - design.shape[1]) * errors
    return 1 - (band.upper - band.lower).mean() / bonferroni.mean()


def width(count, first):
    for kind, uneven in product((designs.distributions, designs.curves), (False, True)):
        seeds = range(first, first + count)
        draws = (designs.independent(np.random.default_rng(seed))[0] for seed in seeds)
        gains = [narrower(*designs.sample(kind, draw, uneven)[:2], "x0") for draw in draws]
        yield {"response": kind.__name__ + ", uneven" * uneven, "narrower by": np.mean(gains)}
    for data, name in (("stroke", "midline_shift"), ("Spanish temperature", "altitude")):
        yield {"response": data, "narrower by": narrower(*DATA_SETS[data](), name)}


def contrasts(count, first):
    """Levels of a sixth, a third and half of the rows. The smallest may be scattered or shifted."""
    cases = [(designs.independent, axes, n) for axes, n in ((1, 48), (10, 48), (300, 48), (10, 24))]
    cases += [(dependence, 10, designs.N) for dependence in designs.DEPENDENCE[1:]]
    for (dependence, axes, n), (spread, shift) in product(cases, ((1, 0), (2.5, 0), (1, 1))):
        rows = []
        for seed in range(first, first + count):
            draw, keywords = dependence(np.random.default_rng(seed))
            Z = draw(axes + 2)[:n]
            level = np.digitize(Z[:, 0].argsort().argsort() / n, [1 / 6, 1 / 2])
            noise = designs.skewed(Z[:, 2:]) * np.where(level, 1, spread)[:, None]
            Y = noise + Z[:, 1:2] + shift * (level == 0)[:, None] * (48 / n) ** 0.5 / axes**0.25
            X = pd.DataFrame({"level": level.astype(str), "z": Z[:, 1]})
            table = ms.contrasts(X, Y, "level", random_state=seed, **keywords).table()
            rows.append((table[["adjusted", "dispersion_adjusted"]] <= 0.05).any())
        case = {"dependence": dependence.__name__, "n": n, "axes": axes}
        yield case | {"spread": spread, "shift": shift, **pd.DataFrame(rows).mean()}


def real(count, first):
    """Real responses, with predictors that cannot matter."""

    def read(name):
        return pd.read_csv(DATA / name, index_col=0)

    weather, delays = ms.datasets.flights()
    mice, people = read("mouse_connectomes/subjects.csv"), read("throat_microbiome/subjects.csv")
    edges = np.load(DATA / "mouse_connectomes" / "connectomes.npz")["adjacency"][:, ::5, ::5]
    taxa = ms.Compositions(read("throat_microbiome/otu_counts.csv"))
    people = people[["SmokingStatus", "Age", "PackYears"]].assign(rare=np.arange(60) < 6)
    cases = {
        "flights, humidity rotated": (weather, delays, "humidity"),
        "flights, precipitation rotated": (weather, delays, "precipitation"),
        "mice (67 nodes), genotype": (mice[["genotype", "sex"]], ms.Networks(edges), "genotype"),
        "throat, smoking": (people.drop(columns="PackYears"), taxa, "SmokingStatus"),
        "throat, smoking given pack-years": (people, taxa, "SmokingStatus"),
        "throat, pack-years": (people, taxa, "PackYears"),
        "throat, 6 of 60 people": (people, taxa, "rare"),
    }
    for case, (X, Y, name) in cases.items():
        rows, rng = [], np.random.default_rng(first)
        for lag in np.linspace(20, 340, count // 4 if X is weather else count).astype(int):
            order = np.roll(np.arange(len(X)), lag) if X is weather else rng.permutation(len(X))
            fit = ms.fit(X.iloc[order].set_axis(X.index), Y.without_sizes(), n_permutations=199)
            band = fit.part_effects(name)
            sets = np.nan if band.components is None else (band.components["pvalue"] <= 0.05).any()
            lower = fit.effects().lower[X.columns.get_loc(name)]
            rows.append([band.found.any(), (band.qvalues <= 0.05).any(), sets, lower > 0])
        names = ["any part", "any q ≤ 0.05", "any connected set", "share above 0"]
        yield {"data": case, "samples": len(rows), **pd.DataFrame(rows, None, names, float).mean()}


TABLES = {
    "fitted": fitted,
    "simulated": simulated,
    "linear": lambda count, first: simulated(count, first, linear=True),
    "even": lambda count, first: simulated(count, first, uneven=False),
    "width": width,
    "contrasts": contrasts,
    "real": real,
}


def main(name="simulated", count=400, first=0):
    print(markdown(pd.DataFrame(TABLES[name](int(count), int(first)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
