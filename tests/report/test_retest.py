import zipfile

import numpy as np
import pandas as pd
import pytest

import metricsdr as ms

QUICK = {"method": "sa-ols", "dims": 1, "skip": ["prediction", "intervals"]}


def test_a_finding_that_a_few_subjects_make_gets_a_caution(rng):
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["real", "few"])
    Y = rng.normal(size=(300, 3)) + X[["real"]].to_numpy()
    X.loc[:5, "few"] = [3, -3] * 3
    Y[:6] += 2 * X[["few"]][:6].to_numpy()
    analysis = ms.analyze(X, Y, linear=True, **QUICK)
    kept = ~analysis.influence.table()["beyond_cutoff"].to_numpy()
    assert 0 < (~kept).sum() < analysis.influence.flagged.sum()
    assert np.allclose(analysis.retest.table(), ms.effects(X[kept], Y[kept], linear=True).table())
    assert set(analysis.clear_terms) == {"real", "few"}
    (caution,) = [it for it in analysis.summary()["finding"]["cautions"] if "no longer" in it]
    assert "few (adjusted p" in caution
    assert "real" not in caution


def test_no_effect_is_headlined_where_no_predictor_is_clear(rng):
    twins = rng.normal(size=(80, 1)) + 0.01 * rng.normal(size=(80, 2))
    analysis = ms.analyze(twins, twins[:, :1] + rng.normal(size=(80, 3)), **QUICK)
    assert (analysis.status, analysis.clear_terms) == ("found", [])
    assert analysis.part_effects
    assert "goes from" not in " ".join(analysis.summary()["finding"]["details"])


@pytest.mark.parametrize("skip", [[], ["figures"]])
def test_the_figures_are_files_too_with_the_pages_numbers(study, tmp_path, skip):
    page = ms.analyze(*study, **QUICK | {"skip": QUICK["skip"] + skip}).save(tmp_path).read_text()
    with zipfile.ZipFile(tmp_path / "figures.zip") as archive:
        captions, names = archive.read("captions.txt").decode().splitlines(), archive.namelist()
        assert all(b"<svg" in archive.read(name) for name in names[1:])
    numbered = page.partition("<nav")[2].count("<figure>")
    assert len(captions) == len(names) - 1 == numbered
    assert bool(numbered) != bool(skip)


def test_an_interaction_can_be_the_focus(study):
    analysis = ms.analyze(*study, focus=["dose:site"], **QUICK)
    assert list(analysis.part_effects) == ["dose", "site", "dose:site"]
