"""MetricSDR on simulated data: its error beside that of the other estimators.

Run: python -m benchmarks.accuracy {paper,own} [samples] [seed]
"""

import sys
import warnings

import pandas as pd
from scipy.stats import gmean

import metricsdr as ms
from benchmarks import own_designs
from benchmarks.markdown import markdown
from metricsdr.reduction.methods import named_estimator
from metricsdr.simulation.tables import printed_cells

PRINTED = printed_cells().groupby(["design", "n", "p"], sort=False)["printed"].min()
PAPER_DESIGNS = list(PRINTED.index.unique("design"))
OTHERS = ["sa-opg", "sa-mave", "kf-opg", "kf-mave"]


def paper_samples(design, n, p, samples, seed):
    for repeat in range(samples):
        yield ms.simulate(design, n, p, [seed, PAPER_DESIGNS.index(design), n, p, repeat])


def errors(samples, methods):
    """Δ with d given: a row for each sample and a column for each method."""

    def row(sample):
        Y = sample.Y.stored()
        fits = (named_estimator(method, len(sample.basis)).fit(sample.X, Y) for method in methods)
        return [ms.subspace_distance(fit.components_, sample.basis) for fit in fits]

    return pd.DataFrame(map(row, samples), columns=methods)


def against_best(deltas, margin):
    """MetricSDR is behind if it exceeds the best rival by `margin` plus two paired errors."""
    means = deltas.mean()
    best = means.drop("auto").idxmin()
    allowed = (1 + margin) * means[best] + 2 * (deltas["auto"] - deltas[best]).sem()
    behind = means["auto"] > allowed
    return {"MetricSDR": means["auto"], "best rival": best, "its Δ": means[best], "behind": behind}


def paper(samples, seed):
    rows = []
    for (design, n, p), printed in PRINTED.items():
        deltas = errors(paper_samples(design, n, p, samples, seed), ["auto", "sa-ols", "sa-sir"])
        rows.append({"design": design, "n, p": f"{n}, {p}", "printed": printed})
        rows[-1] |= against_best(deltas, 0.05)
    table = pd.DataFrame(rows)
    table["gain"] = table[["printed", "its Δ"]].min(axis=1) / table["MetricSDR"]
    table["cell"] = [f"{a:.3f} ({b:.1f}×)" for a, b in table[["MetricSDR", "gain"]].to_numpy()]
    wide = table.pivot(index="design", columns="n, p", values="cell").loc[PAPER_DESIGNS]
    print(markdown(table.drop(columns="cell")), markdown(wide.reset_index()), sep="\n\n")
    print(f"\nGeometric mean gain {gmean(table['gain']):.2f}; {table['behind'].sum()} cells behind")
    print(table.groupby("n, p")["gain"].agg(gmean).round(2).to_dict())


def own(samples, seed):
    rows = []
    for number, name in enumerate(own_designs.DESIGNS):
        drawn = (own_designs.simulate(name, [seed, number, repeat]) for repeat in range(samples))
        deltas = errors(drawn, ["auto", *OTHERS])
        rows.append({"design": name, "held out": name in own_designs.HELD_OUT})
        rows[-1] |= {"kf-opg": deltas["kf-opg"].mean(), **against_best(deltas, 0.10)}
    table = pd.DataFrame(rows)
    table["ratio"] = table["MetricSDR"] / table["kf-opg"]
    print(markdown(table))
    print(f"\nGeometric mean of Δ / kernel OPG's Δ: {gmean(table['ratio']):.3f}")
    print(f"Of Δ / the best rival's Δ: {gmean(table['MetricSDR'] / table['its Δ']):.3f}")
    print("Held out or not:", table.groupby("held out")["ratio"].agg(gmean).round(3).to_dict())


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "There is no evidence")
    parts = {part.__name__: part for part in (paper, own)}
    given = [int(argument) for argument in sys.argv[2:]]
    parts[sys.argv[1]](*given, *[30, 2029][len(given) :])
