import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f_oneway

import metricsdr as ms
from metricsdr.model.clusters import Exceedances

ARM = np.arange(40) % 2
X = pd.DataFrame({"arm": ARM})


def touching(parts):
    if parts.sites:
        cells = np.argwhere(np.ones((4, 3, 5)))
        return np.abs(cells[:, None] - cells).sum(axis=2) == 1
    if parts.ends is not None:
        return (parts.ends[:, None, :, None] == parts.ends[:, None]).any(axis=(2, 3))
    return np.eye(len(parts.labels), k=1, dtype=bool)


@pytest.mark.parametrize(
    "Y",
    [
        ms.Curves(np.ones((2, 60))),
        ms.Networks(np.ones((2, 12, 12))),
        ms.Maps(np.ones((2, 4, 3, 5)), times=range(5)),
    ],
    ids=repr,
)
def test_masses_against_networkx(rng, Y):
    graph = nx.from_numpy_array(touching(parts := Y.parts()))
    z, passing = rng.normal(size=(30, len(graph))), Exceedances(parts.junctions, 1.0)
    for run in np.array_split(np.arange(len(graph)), 3):
        passing.add(run, z[:, run] ** 2, z[:, run])

    def sets(row):
        sides = (graph.subgraph(np.flatnonzero(sign * row > 1)) for sign in (1, -1))
        return [sorted(it) for side in sides for it in nx.connected_components(side)]

    largest, members, masses = passing.clusters()
    assert_allclose(largest, [max((row[it] ** 2).sum() for it in sets(row)) for row in z], 1e-5)
    found = [np.flatnonzero(members == k).tolist() for k in range(len(masses))]
    assert sorted(found) == sorted(sets(z[0]))
    assert_allclose(masses, [z[0, it] @ np.abs(z[0, it]) for it in found], 1e-5)


@pytest.mark.parametrize(
    ("axis", "times", "words"),
    [
        ("Time (ms)", 10.0 * np.arange(30), "100-140 ms"),
        ("Hour", np.arange(30) - 12.0, "hour -2 to 2"),
        ("Day", pd.date_range("2020-03-01", periods=30), "2020-03-11 to 2020-03-15"),
    ],
)
def test_a_window_is_named_in_words(rng, axis, times, words):
    values = rng.normal(size=(20, 30)).repeat(2, axis=0) + rng.normal(0, 0.01, (40, 30))
    values[:, 10:15] -= 2 * ARM[:, None]
    result = ms.part_effects(X, ms.Curves(values, times=times).labelled(axis=axis), "arm")
    assert result.clusters[["direction", "where", "size"]].values.tolist() == [["lower", words, 5]]
    assert np.flatnonzero(result.table()["cluster"]).tolist() == [10, 11, 12, 13, 14]
    assert words in repr(result)
    assert len(result.plot().patches) == 1


def test_a_factor_has_one_test_for_each_part_and_cluster(rng):
    level, values = np.arange(90) % 3, rng.normal(size=(90, 40))
    values[:, 20:28] += np.array([0, 0.8, -0.8])[level, None]
    table = pd.DataFrame({"site": np.array(list("abc"))[level]})
    result, other = (
        ms.part_effects(table, ms.Curves(values), "site", values=list(it)) for it in ("abc", "cab")
    )
    expected = f_oneway(*(values[level == k] for k in range(3))).pvalue
    ours, weak = result.beside["joint_pvalue"][0], expected > 0.01
    assert_allclose(ours[weak], expected[weak], atol=0.05)
    for each in (result, other):
        (cluster,) = each.clusters.query("pvalue <= 0.05").itertuples()
        assert 18 <= cluster.start <= 20
        assert 27 <= cluster.end <= 29
    assert "direction" not in result.clusters


def test_noise_gives_few_clusters_and_none_without_its_predictor(rng):
    false = 0
    for _ in range(40):
        fit = ms.fit(X, ms.Curves(rng.normal(size=(40, 50)).cumsum(axis=1)), n_permutations=99)
        false += (clear := fit.part_effects("arm").clustered.any())
        assert not clear or fit.predictor_tests().pvalues[0] <= 0.05
    assert false <= 5
    assert ms.part_effects(X, rng.normal(size=(40, 3)), "arm").clusters is None


def test_the_report_leads_with_a_cluster_on_a_map(rng, tmp_path):
    values = rng.normal(size=(40, 9, 12))
    values[:, :3, 4:8] += 1.5 * ARM[:, None, None]
    places = pd.DataFrame(np.argwhere(np.ones((3, 3))), list("ABCDEFGHI"))
    Y = ms.Maps(values, positions=places, times=[0, 110]).labelled(axis="Time (ms)")
    report = ms.analyze(X, Y, method="sa-ols", skip=["prediction", "intervals", "influence"])
    assert "the maps are higher at " in (
        details := " ".join(report.summary()["finding"]["details"])
    )
    assert "40-70 ms" in details
    assert "during the cluster at" in report.save(tmp_path).read_text().split("<figcaption")[1]
    assert not report.not_computed


def test_attention_has_the_window_of_the_cluster_mass_test(data_dir):
    design = pd.read_csv(data_dir / "attention_erp" / "design.csv", index_col=0)
    signal = pd.read_csv(data_dir / "attention_erp" / "signal.csv", index_col=0)
    Y = ms.Curves(signal, times=signal.columns.astype(float)).labelled(axis="Time (ms)")
    result = ms.part_effects(design.iloc[:, 1:4], Y, "visibility", groups=design["id"])
    assert result.clusters.query("pvalue <= 0.05")["where"].tolist() == ["124-251 ms"]


def test_eeg_has_the_heaviest_cluster_of_mne(data_dir):
    """MNE 1.13's spatio_temporal_cluster_test on each person's mean has 18 points, and p = 0.74."""
    folder = data_dir / "eeg_maps"
    trials = pd.read_csv(folder / "trials.csv")
    Y = ms.read_response(folder / "voltages.npy", "map", positions=folder / "channels.csv")
    first = ms.part_effects(trials[["group"]], Y, "group", groups=trials.subject).clusters.loc[1]
    assert first[["size", "start", "end"]].tolist() == [18, 20, 24]
    assert first["pvalue"] == pytest.approx(0.74, abs=0.1)
