"""Public data sets with a diagnosis. Each gives a table or None, objects, labels and groups."""

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold

import metricsdr as ms
from benchmarks.real_data import DATA


def gut(name):
    samples = pd.read_csv(DATA / name / "samples.csv", index_col=0)
    shares = pd.read_csv(DATA / name / "shares.csv.gz", index_col=0).loc[samples.index]
    filled = shares.to_numpy().any(axis=1)
    return samples[filled], ms.Compositions(shares.to_numpy()[filled])


def colorectal():
    samples, Y = gut("colorectal_cohorts")
    return None, Y, samples["study_condition"] == "CRC", samples["studyID"]


def ibd():
    samples, Y = gut("ibd_gut")
    return None, Y, samples["diagnosis"] != "nonIBD", samples["participant_id"]


def frontal():
    study = pd.read_csv(DATA / "frontal_connectomes" / "study.csv", index_col=0)
    edges = np.zeros((len(study), 28, 28))
    edges[:, np.tri(28, k=-1, dtype=bool)] = study.iloc[:, 3:]
    return None, ms.Networks(edges + edges.mT), study["Group"] != "Control", None


def nhanes(with_table):
    people = pd.read_csv(DATA / "nhanes_activity" / "people.csv", index_col=0)
    people = people.dropna(subset=None if with_table else "died")
    activity = pd.read_csv(DATA / "nhanes_activity" / "activity.csv", index_col=0).loc[people.index]
    table = pd.get_dummies(people.loc[:, "age":], drop_first=True, dtype=float)
    table = table.reset_index(drop=True) if with_table else None
    return table, ms.Curves(activity.to_numpy()), people["died"], None


def eeg():
    trials = pd.read_csv(DATA / "eeg_maps" / "trials.csv")
    voltages = np.load(DATA / "eeg_maps" / "voltages.npy").reshape(len(trials), -1)
    return None, ms.Vectors(voltages), trials["group"] == "a", trials["subject"]


def mice(label):
    subjects = pd.read_csv(DATA / "mouse_connectomes" / "subjects.csv")
    adjacency = np.load(DATA / "mouse_connectomes" / "connectomes.npz")["adjacency"]
    return None, ms.Networks(adjacency), subjects[label], None


def folds(count, repeats=1):
    def split(y, groups):
        groups = np.arange(len(y)) if groups is None else groups
        splitters = (
            StratifiedGroupKFold(count, shuffle=True, random_state=r) for r in range(repeats)
        )
        return [fold for splitter in splitters for fold in splitter.split(y, y, groups)]

    return split


DATA_SETS = {
    "colorectal cancer": (
        colorectal,
        lambda y, groups: list(LeaveOneGroupOut().split(y, y, groups)),
    ),
    "frontal connectomes": (frontal, folds(5, 3)),
    "bowel disease": (ibd, folds(5)),
    "death, from activity": (lambda: nhanes(False), folds(3)),
    "death, with a table": (lambda: nhanes(True), folds(3)),
    "alcoholism, from EEG": (eeg, folds(5, 2)),
    "sex of mice": (lambda: mice("sex"), folds(4, 2)),
    "strain of mice": (lambda: mice("genotype"), folds(4)),
}
