import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import metricsdr as ms
from metricsdr.io.study import read_study


def test_texas_wide_and_long(data_dir, tmp_path):
    folder = data_dir / "texas_covid"
    wide = folder / "rates_7day_per100k.csv"
    pd.read_csv(wide).melt("fips", var_name="date").to_csv(tmp_path / "long.csv", index=False)
    study = read_study(folder / "counties.csv", wide, "fips", {"kind": "distribution"})
    assert (study.X.shape, "county" in study.notes[0]) == ((254, 10), True)
    long = ms.read_response(tmp_path / "long.csv", "distribution", "fips", value="value")
    assert_array_equal(long.values, study.Y.values)
    assert_array_equal(long.values, np.sort(pd.read_csv(wide, index_col=0)))


def test_bike_curves(data_dir):
    Y = ms.read_response(data_dir / "bike_sharing" / "hourly_counts.csv", "curve", "date")
    assert_array_equal(Y.times, np.arange(24))
    assert (Y.ids[0], Y.values[0].sum()) == ("2011-01-01", 985)


def test_mouse_connectomes_in_an_archive_and_a_folder(data_dir, tmp_path):
    Y = ms.read_response(data_dir / "mouse_connectomes" / "connectomes.npz", "network")[:2]
    for id, matrix in zip(Y.ids, Y.values, strict=True):
        np.savetxt(tmp_path / f"{id}.txt", matrix, "%d")
    folder = ms.read_response(tmp_path, "network")
    assert list(folder.ids) == ["sub-54776", "sub-54777"]
    assert_array_equal(folder.values, Y.values)


def test_mortality_histograms(data_dir):
    path = data_dir / "mortality" / "life_table_deaths.csv"
    Y = ms.read_response(path, "distribution", "country", value="deaths", bins="age_start")
    rows = pd.read_csv(path).query("country == 'Afghanistan'")
    shares = np.append(0, rows["deaths"].cumsum() / rows["deaths"].sum())
    median = np.interp(0.5, shares, [*rows["age_start"], 105])
    np.testing.assert_allclose(Y.quantiles(0.5)[0], median)


def test_stroke_densities(data_dir):
    path = data_dir / "stroke_densities" / "densities.csv"
    heights = pd.read_csv(path, index_col=0).to_numpy()
    grid, Y = np.linspace(0, 1, 101), ms.read_response(path, "distribution", "patient")
    means = Y.quantiles(np.arange(0.5, 1000) / 1000).mean(axis=1)
    np.testing.assert_allclose(means, np.trapezoid(heights * grid, grid), atol=2e-3)


def test_densities_on_a_grid_of_whole_years_are_declared(data_dir, remedied):
    arguments = data_dir / "mortality" / "densities.csv", "distribution", "country"
    medians = remedied(ms.read_response, *arguments, follow="holds").quantiles(0.5)
    assert 50 < medians.min() < medians.max() < 90


def test_dune_meadows_as_r_wrote_them(data_dir):
    files = (data_dir / "dune_meadows" / name for name in ("sites.csv", "species.csv"))
    study = read_study(*files, "site", {"kind": "composition"})
    assert (study.X.shape, study.Y.values.shape) == ((20, 5), (20, 30))


def test_microbiome(data_dir):
    files = (data_dir / "throat_microbiome" / name for name in ("subjects.csv", "otu_counts.csv"))
    study = read_study(*files, "sample", {"kind": "composition"})
    assert study.Y.values.shape == (60, 856)
    assert list(study.X["SmokingStatus"].cat.categories) == ["NonSmoker", "Smoker"]
