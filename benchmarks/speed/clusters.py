"""Clusters on three public data sets, beside MNE and bctpy's network-based statistic.

Run: python -m benchmarks.speed.clusters
It needs mne and bctpy. Our time includes the fit, the test of the predictor and the band.
"""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd

import metricsdr as ms
from benchmarks.effect_kinds import connectomes, eeg
from benchmarks.markdown import markdown
from benchmarks.real_data import DATA
from benchmarks.speed.__main__ import seconds

DRAWS = {"n_permutations": 1000, "verbose": "error"}


def frontal():
    from bct import nbs_bct

    X = pd.read_csv(DATA / "frontal_connectomes" / "study.csv", usecols=["Group", "Sex", "Age"])
    A, ill = connectomes("frontal"), (X.Group == "Patient").to_numpy()
    return (
        lambda: ms.part_effects(X, ms.Networks(A), "Group"),
        lambda: nbs_bct(A[ill].T, A[~ill].T, 3.1, k=1000),  # which takes no covariates
    )


def attention():
    from mne.stats import permutation_cluster_1samp_test

    design = pd.read_csv(DATA / "attention_erp" / "design.csv", index_col=0)
    signal = pd.read_csv(DATA / "attention_erp" / "signal.csv", index_col=0)
    means = signal.groupby([design.visibility, design.id]).mean()
    differences = (means.loc["16ms"] - means.loc["166ms"]).to_numpy()
    X, values = design[["visibility", "emotion", "direction"]], signal.to_numpy()
    return (
        lambda: ms.part_effects(X, ms.Curves(values, ids=X.index), "visibility", groups=design.id),
        lambda: permutation_cluster_1samp_test(differences, **DRAWS),
    )


def maps():
    from mne.stats import spatio_temporal_cluster_test
    from scipy import sparse

    (trials, places), X = eeg(), pd.read_csv(DATA / "eeg_maps" / "trials.csv")[["group"]][::5]
    means, ill = trials.reshape(20, 5, 61, 64).mean(axis=1), (X.group == "a").to_numpy()
    pairs, X = ms.Maps(means, positions=places).sites.pairs, X.reset_index(drop=True)
    adjacency = sparse.coo_array((np.ones(len(pairs)), tuple(pairs.T)), (61, 61))
    arms = [means[ill].mT, means[~ill].mT]
    return (
        lambda: ms.part_effects(X, ms.Maps(means, positions=places), "group"),
        lambda: spatio_temporal_cluster_test(arms, adjacency=adjacency + adjacency.T, **DRAWS),
    )


def main():
    with redirect_stdout(io.StringIO()):  # bctpy prints its progress
        rows = [(job.__name__, *map(seconds, job())) for job in (frontal, attention, maps)]
    table = pd.DataFrame(rows, columns=["data", "ours (s)", "peer (s)"])
    print(markdown(table.assign(ratio=table["ours (s)"] / table["peer (s)"])))


if __name__ == "__main__":
    main()
