"""False and true findings among single taxa, beside LinDA, with effects added to real tables.

    python -m benchmarks.taxa [--samples 100] [--tables colorectal_cohorts ...]
    python -m benchmarks.taxa --time

Arms are assigned at random, so the added effects are the only ones. The method was developed on
ibd_gut, diet_swap and throat_microbiome; colorectal_cohorts and pyrifos_ditches were held out.
"""

import argparse
import time
import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

import metricsdr as ms
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA

LOST = 0.8  # the chance that an exposed sample loses a taxon
DEPTH = 20_000
REPEATED = ("between", "within")  # two samples a person, in one arm or in both
FILES = {
    "ibd_gut": ("shares.csv.gz", "participant_id"),
    "diet_swap": ("counts.csv", "subject"),
    "throat_microbiome": ("otu_counts.csv", None),
    "colorectal_cohorts": ("shares.csv.gz", None),
    "pyrifos_ditches": ("abundances.csv", None),
}


class Cell(NamedTuple):
    table: str
    n: int
    effect: str
    share: float = 0.0  # of the taxa, that change
    design: str = "plain"
    fold: float = 4


def cells(table, sizes, designs):
    small, large = sizes[0], sizes[-1]
    middle = sizes[len(sizes) // 2]
    yield from (Cell(table, n, "none") for n in sorted({small, large}))
    yield from (Cell(table, n, "rises", 0.1) for n in sizes)
    yield from (Cell(table, middle, "rises", share) for share in (0.05, 0.3))
    yield from (Cell(table, middle, effect, 0.2) for effect in ("falls", "both", "related"))
    yield from (Cell(table, n, "losses", share) for n, share in ((large, 0.1), (middle, 0.3)))
    yield Cell(table, middle, "bloom", fold=30)
    yield Cell(table, small, "both", 0.2, fold=2)
    yield Cell(table, middle, "rises", 0.2, fold=1.5)
    for design in designs:
        n = middle if design not in REPEATED else 2 * min(middle, len(people(table)))
        yield from (Cell(table, n, "none", 0, design), Cell(table, n, "rises", 0.2, design))


def all_cells(tables):
    plans = {
        "ibd_gut": ((40, 100, 200), ("reads", "depth", "unbalanced", *REPEATED)),
        "diet_swap": ((40, 100, 200), ("depth", *REPEATED)),
        "throat_microbiome": ((60,), ("depth",)),
        "colorectal_cohorts": ((40, 100, 200), ("reads", "depth", "unbalanced")),
        "pyrifos_ditches": ((100,), ()),
    }
    return [cell for table in tables for cell in cells(table, *plans[table])]


@cache
def abundances(table):
    """Of the taxa that a tenth of the samples have."""
    values = pd.read_csv(DATA / table / FILES[table][0], index_col=0).to_numpy(float)
    if table == "pyrifos_ditches":
        values = np.expm1(values) / 10
    return values[:, (values > 0).mean(axis=0) >= 0.1]


@cache
def people(table):
    """The rows of each person who gave several samples."""
    person = pd.read_csv(DATA / table / "samples.csv")[FILES[table][1]]
    usable = abundances(table).any(axis=1)
    rows = [own[usable[own]] for own in person.groupby(person).indices.values()]
    return [own for own in rows if len(own) > 1]


def study(cell, rng):
    """The table, each sample's arm and person, and the sign of each taxon's true change."""
    whole, person, n = abundances(cell.table), None, cell.n
    if cell.design in REPEATED:
        chosen = rng.permutation(len(people(cell.table)))[: n // 2]
        rows = np.concatenate([rng.choice(people(cell.table)[k], 2, False) for k in chosen])
        person = np.arange(n) // 2
        arm = (person if cell.design == "between" else np.arange(n)) % 2
    else:
        rows = rng.choice(np.flatnonzero(whole.any(axis=1)), n, replace=False)
        arm = (np.arange(n) % (5 if cell.design == "unbalanced" else 2) == 1).astype(int)
    values, truth = whole[rows], changes(cell, whole, rng)
    if cell.effect == "losses":
        lost = np.outer(arm, truth < 0) & (rng.random(values.shape) < LOST)
        changed = np.where(lost & ~lost.all(axis=1, where=values > 0)[:, None], 0, values)
    else:
        changed = values * float(cell.fold) ** np.outer(arm, truth)
    shares = changed / changed.sum(axis=1, keepdims=True)
    counted = not (whole % 1).any()
    if not counted and cell.design not in ("reads", "depth"):
        return shares, arm, person, truth
    depths = values.sum(axis=1) if counted else DEPTH * rng.lognormal(0, 0.5, n)
    depths = depths / (1 + 3 * arm * (cell.design == "depth"))
    return rng.multinomial(depths.astype(int), shares).astype(float), arm, person, truth


def changes(cell, whole, rng):
    m = whole.shape[1]
    truth, order = np.zeros(m), rng.permutation(m)
    if cell.effect == "bloom":
        truth[rng.choice(np.argsort(-np.median(whole, axis=0))[:5])] = 1
        return truth
    if cell.effect == "losses":
        order = rng.permutation(np.argsort((whole > 0).mean(axis=0), kind="stable")[: m // 2])
    if cell.effect == "related":  # taxa that rise and fall together by nature
        order = np.argsort(-correlations(cell.table)[order[0]])
    count = round(cell.share * m)
    signs = {"falls": -1, "losses": -1, "both": rng.choice([-1, 1], count)}
    truth[order[:count]] = signs.get(cell.effect, 1)
    return truth


@cache
def correlations(table):
    whole = abundances(table)[abundances(table).any(axis=1)]
    return stats.spearmanr(whole / whole.sum(axis=1, keepdims=True)).statistic


def linda(values, arm, person):
    """Zhou, He, Chen & Zhang (2022), Genome Biology 23, 95: effects and q-values.

    Centred log ratios are regressed on the arm, and the mode of the slopes is their bias. The
    repeated designs are balanced, so the mixed model's test is that of persons' means or changes.
    """
    seen, depths = values.any(axis=0), values.sum(axis=1, keepdims=True)
    table, zero = values[:, seen], values[:, seen] == 0
    if (values % 1).any():
        filled = np.where(zero, np.where(zero, np.inf, table).min(axis=0) / 2, table)
    elif np.ptp(depths) and stats.pearsonr(np.log(depths[:, 0]), arm).pvalue <= 0.1:
        filled = np.where(zero, depths / np.maximum((zero * depths).max(axis=0), 1), table)
    else:
        filled = table + 0.5
    ratios = np.log(filled) - np.log(filled).mean(axis=1, keepdims=True)
    if person is not None and arm[0] != arm[1]:
        slopes = (changed := ratios[1::2] - ratios[::2]).mean(axis=0)
        errors, df = stats.sem(changed), len(changed) - 1
    else:
        if person is not None:
            ratios, arm = (ratios[::2] + ratios[1::2]) / 2, arm[::2]
        centred, df = arm - arm.mean(), len(arm) - 2
        slopes = centred @ ratios / (centred @ centred)
        residuals = ratios - ratios.mean(axis=0) - np.outer(centred, slopes)
        errors = np.sqrt((residuals**2).sum(axis=0) / df / (centred @ centred))
    width = 0.9 * min(slopes.std(ddof=1), stats.iqr(slopes) / 1.34) * len(slopes) ** -0.2
    grid = np.linspace(*np.quantile(slopes, [0.05, 0.95]), 200)
    mode = grid[np.exp(-0.5 * ((grid[:, None] - slopes) / width) ** 2).sum(axis=1).argmax()]
    effects, qvalues = np.zeros(len(seen)), np.ones(len(seen))
    effects[seen] = slopes - mode
    qvalues[seen] = stats.false_discovery_control(2 * stats.t.sf(abs(slopes - mode) / errors, df))
    return effects, qvalues


def ours(values, arm, person):
    X = pd.DataFrame({"arm": np.array(["a", "b"])[arm]})
    table = ms.part_effects(X, ms.Compositions(values), "arm", groups=person).table()
    return table["effect"].to_numpy(), table["qvalue"].to_numpy()


def scores(method, values, arm, person, truth):
    """The false share of the named taxa, and the found share of the true. A wrong sign is false."""
    effects, qvalues = method(values, arm, person)
    named = qvalues <= 0.05
    right = (named & (truth * effects > 0)).sum()
    return (named.sum() - right) / max(named.sum(), 1), right / max(np.abs(truth).sum(), 1)


def measured(cell, samples, methods=(ours, linda)):
    rng = np.random.default_rng(zlib.crc32(repr(cell).encode()))
    studies = (study(cell, rng) for _ in range(samples))
    results = [[scores(method, *drawn) for method in methods] for drawn in studies]
    names = [f"{what}, {method.__name__}" for method in methods for what in ("false", "found")]
    return cell._asdict() | dict(zip(names, np.mean(results, axis=0).ravel(), strict=True))


def summary(table):
    null, rest = table[table["effect"] == "none"], table[table["effect"] != "none"]
    hard = rest["found, linda"] < 0.4
    rows = {
        "no effect: studies that name a taxon": (null, "false"),
        "false share of the named taxa": (rest, "false"),
        "found, where LinDA finds under 40%": (rest[hard], "found"),
        "found, elsewhere": (rest[~hard], "found"),
    }
    return pd.DataFrame(
        {"measure": name, "cells": len(part)}
        | {
            f"{method}: {how}": part[f"{what}, {method}"].agg(how)
            for method in ("ours", "linda")
            for how in ("mean", "max")
        }
        for name, (part, what) in rows.items()
    )


def seconds(n=2000, m=5000):
    """On simulated counts, of which most are zero."""
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(-3, 2, m) + rng.normal(0, 1.5, (n, m)))
    values, start = rng.poisson(means).astype(float), time.perf_counter()
    ours(values, np.arange(n) % 2, None)
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--tables", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--time", action="store_true", help="5,000 taxa in 2,000 samples")
    options = parser.parse_args()
    if options.time:
        seconds(100, 50)  # imports and compilation
        print(f"{seconds():.1f} s")
    else:
        found = pd.DataFrame(measured(cell, options.samples) for cell in all_cells(options.tables))
        print(markdown(found), markdown(summary(found)), sep="\n\n")
