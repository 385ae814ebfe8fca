import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform

import metricsdr as ms
from metricsdr.data.survey import Survey


@pytest.fixture
def sample(rng):
    """Simulated: 8 strata of 3 units of 5 people, with whole numbers for weights."""
    X = pd.DataFrame({"x": rng.normal(size=120), "sex": rng.choice(["f", "m"], 120)})
    weights = rng.integers(1, 3, 120) + 3 * (X.x > 0).to_numpy()
    Y = np.outer(X.x * (1 + (X.sex == "m")), [1, 0.5, 0]) + rng.normal(size=(120, 3))
    rows = np.arange(120)
    return X, Y, {"sample_weight": weights, "strata": rows // 15, "groups": rows // 5 % 3}


@pytest.mark.parametrize(
    ("youngest", "slope", "error"), [(0, 0.77673402219, 0.129), (70, 0.763204823161, 0.2884)]
)
def test_slopes_and_errors_are_those_of_svyglm(data_dir, youngest, slope, error):
    # design <- svydesign(~psu, strata = ~stratum, weights = ~weight, nest = TRUE, data = d)
    # svyglm(X11 ~ age + ... + hdl, subset(design, age >= youngest))
    people = pd.read_csv(data_dir / "nhanes_activity" / "people.csv", index_col=0)
    Y = ms.Curves(pd.read_csv(data_dir / "nhanes_activity" / "activity.csv", index_col=0))
    X = people.loc[:, "age":].drop(columns=["chf", "cancer"])
    weights = people.weight * X.notna().all(axis=1) * (X.age >= youngest)
    design = {"sample_weight": weights, "strata": people.stratum, "groups": people.psu}
    row = ms.part_effects(X, Y, "hdl", linear=True, **design).table().loc[11]
    assert row["effect"] == pytest.approx(slope, rel=1e-8)
    assert row["se"] == pytest.approx(error, rel=0.05)


def test_contrasts_give_the_design_variance_with_empty_and_lonely_units(rng):
    strata, units = np.repeat([0, 1, 2, 3], [8, 4, 2, 4]), np.arange(18) // 2
    kept = np.flatnonzero(~np.isin(units, [1, 2, 5]))
    survey = Survey.of(None, strata, units, pd.RangeIndex(18)).take(kept)
    values = np.zeros(18)
    values[kept] = rng.normal(size=len(kept))
    totals = pd.Series(values).groupby([strata, units]).sum().groupby(level=0)
    expected = (totals.var() * totals.size()).fillna(totals.sum() ** 2).sum()
    grouped, contrasts = survey.contrasts(rng.permutation(len(kept)), 512)
    assert ((contrasts @ grouped.totals(values[kept])) ** 2).sum() == pytest.approx(expected)
    assert contrasts.shape[0] == survey.freedom == 5
    assert "single sampling unit: 1" in survey.notes[0]


def test_very_many_units_are_bundled_within_their_strata(rng):
    strata = np.arange(6000) % 3
    values = 5 * strata - 5 + rng.normal(size=6000)
    survey = Survey.of(None, strata, None, pd.RangeIndex(6000))
    units, contrasts = survey.contrasts(rng.permutation(6000), 600)
    assert units.count == 600
    assert ((contrasts @ units.totals(values)) ** 2).sum() == pytest.approx(6000, rel=0.2)


def test_whole_weights_give_the_estimates_of_repeated_rows(sample):
    X, Y, design = sample
    rows = np.arange(120).repeat(design["sample_weight"])
    D = squareform(pdist(Y, "cityblock"))
    repeated, options = X.iloc[rows].reset_index(drop=True), {"linear": True, "formula": "x * sex"}
    weighted = ms.effects(X, ms.DistanceMatrix(D), **options, **design)
    G = -0.5 * (J := np.eye(len(rows)) - 1 / len(rows)) @ D[np.ix_(rows, rows)] ** 2 @ J
    male = 1.0 * (repeated.sex == "m")
    columns = np.c_[np.ones(len(rows)), repeated.x, male, repeated.x * male]
    Q = np.linalg.qr(columns).Q
    assert weighted.r2 == pytest.approx(np.trace(Q.T @ G @ Q) / np.trace(G))

    fitted = ms.fitted_objects(X, Y, "x", **options, **design)
    values = np.quantile(repeated.x, [0.1, 0.5, 0.9], method="inverted_cdf")
    means = np.c_[np.ones(3), values, np.full(3, male.mean()), values * male.mean()]
    assert_allclose(fitted.values, values)
    assert_allclose(fitted.fitted, means @ np.linalg.lstsq(columns, Y[rows])[0])


def test_cooks_distance_is_that_of_weighted_least_squares(sample):
    X, Y, design = sample
    roots = np.sqrt(design["sample_weight"])
    D, y = np.c_[np.ones(120), X.x, X.sex == "m"] * roots[:, None], Y[:, 0] * roots
    hat = D @ np.linalg.pinv(D)
    left, h = y - hat @ y, hat.diagonal()
    expected = left**2 * h / (1 - h) ** 2 / (3 * left @ left / 117)
    assert_allclose(ms.cooks_distance(X, Y[:, 0], **design).values, expected)


def test_the_order_of_the_rows_and_the_scale_of_the_weights_change_nothing(sample, rng):
    X, Y, design = sample
    rows = rng.permutation(120)
    moved = {name: column[rows] * 1000 for name, column in design.items()}
    first = ms.effects(X, Y, **design).table()
    second = ms.effects(X.iloc[rows].reset_index(drop=True), Y[rows], **moved).table()
    assert_allclose(first, second, atol=1e-6)
    assert first.loc["x", "pvalue"] < 0.01


def test_weights_undo_sampling_that_follows_the_response(rng):
    X = pd.DataFrame(rng.normal(size=(3000, 2)), columns=["real", "null"])
    noise = rng.normal(size=3000)
    chance = np.where(X.null * noise > 0, 0.6, 0.15)
    kept = rng.random(3000) < chance
    X, y = X[kept].reset_index(drop=True), (X.real + noise)[kept].to_numpy()
    assert ms.predictor_tests(X, y).pvalues[1] < 0.001
    analysis = ms.analyze(X, y, sample_weight=1 / chance[kept], method="sa-ols", skip=["figures"])
    assert analysis.tests.pvalues[0] < 0.001
    assert analysis.tests.pvalues[1] > 0.01
    assert abs(analysis.loadings.values[0, 1]) < 0.15
    assert analysis.intervals.lower[0, 1] < 0 < analysis.intervals.upper[0, 1]
    assert (analysis.prediction, analysis.masked, analysis.comparison) == (None, None, None)
    assert "cannot allow for a survey's design" in str(analysis.summary()["notes"])
    for step in ("masking", "prediction", "without_influential"):
        assert "survey's design" in analysis.notes_by_step[step][0]
    with pytest.raises(ms.InputError, match="saved model cannot allow"):
        analysis.save_model("unused")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sample_weight": np.r_[1, -2, np.ones(118)]}, "is -2 for subject 1"),
        ({"sample_weight": np.r_[np.nan, np.ones(119)]}, "missing at rows 0"),
        ({"sample_weight": np.zeros(120)}, "0 in every row"),
        ({"dates": np.arange(120)}, "from its design alone"),
        ({"strata": None}, "2 degrees of freedom"),
        ({"groups": np.c_[np.arange(120) // 5, np.arange(120) // 10]}, "first-stage"),
        ({"formula": "x + (1 | sex)", "groups": None}, "random effects"),
    ],
)
def test_bad_designs_are_refused(sample, change, message):
    X, Y, design = sample
    with pytest.raises(ms.InputError, match=message):
        ms.fit(X, Y, **design | change)


def test_what_cannot_honour_weights_refuses_them(sample, rng):
    X, Y, design = sample
    with pytest.raises(ms.InputError, match="each taxon cannot allow"):
        ms.part_effects(X, ms.Compositions(rng.poisson(2, (120, 12))), "x", **design)
    with pytest.raises(ms.InputError, match="so many predictors cannot allow"):
        ms.analyze(rng.normal(size=(120, 130)), Y, **design)
    long = pd.DataFrame(Y).stack().rename_axis(["id", "time"]).reset_index(name="value")
    with pytest.raises(ms.InputError, match="Curves with gaps"):
        ms.fit(X, ms.Curves.from_long(long.iloc[long.index % 15 != 2]), **design)
