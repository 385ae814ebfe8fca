import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma, softmax
from scipy.stats import binom

import metricsdr as ms
from metricsdr.data.two_part import TwoPart, thinned
from metricsdr.inference.effects.taxa.reference import SharedNoise

N = 120
ARM = np.arange(N) % 2
X = pd.DataFrame({"arm": np.array(["a", "b"])[ARM]})


def shares(rng, changes, sd=0.6, lowest=-3, present=1.0, x=ARM):
    logs = np.linspace(0, lowest, len(changes)) + sd * rng.normal(size=(len(x), len(changes)))
    amounts = np.exp(logs + np.outer(x, changes)) * (rng.random(logs.shape) < present)
    return amounts / amounts.sum(axis=1, keepdims=True)


def table(amounts, predictors=X, name="arm", **options):
    return ms.part_effects(predictors, ms.Compositions(amounts), name, **options).table()


def test_effects_are_against_the_taxa_that_do_not_change(rng):
    truth = 2.0 * (np.arange(20) < 4)
    found = table(rng.multinomial(20_000, shares(rng, truth)))
    assert_allclose(found["effect"], truth, atol=0.35)
    assert ((found["lower"] < truth) & (truth < found["upper"])).all()
    assert list(found["adjusted"] <= 0.05) == list(truth > 0)


def test_a_bloom_does_not_make_the_rare_taxa_seem_lost(rng):
    truth = 5.0 * (np.arange(60) == 0)
    found = table(rng.multinomial(3000, shares(rng, truth, lowest=-7)))
    assert (found["prevalence"] < found["reference_prevalence"] - 0.2).sum() > 15
    assert list(found["adjusted"] <= 0.05) == list(truth > 0)


def test_prevalence_and_abundance_are_told_apart(rng):
    present = np.full((N, 40), 0.8)
    present[ARM == 1, 1], present[ARM == 1, 2] = 0.2, 0
    found = table(values := shares(rng, 1.5 * (np.arange(40) == 0), present=present))
    parts = found[["prevalence_effect", "abundance_effect"]]
    assert_allclose(parts[:2], [[0, 1.5], [np.log(1 / 4), 0]], atol=0.5)
    assert_allclose(found["effect"], parts.sum(axis=1))
    assert np.isnan(found["abundance_effect"].iloc[2])
    assert list(found["direction"][found["adjusted"] <= 0.05]) == [1, -1, -1]
    assert_allclose(found["prevalence"], (values[ARM == 1] > 0).mean(axis=0))
    assert_allclose(found["reference_mean_share"], values[ARM == 0].mean(axis=0))


def test_fitted_taxa_are_mean_shares(rng):
    values = shares(rng, np.zeros(10), present=np.where(ARM, 0.7, 1)[:, None])
    fitted = ms.fitted_objects(X, ms.Compositions(values), "arm").fitted
    assert_allclose(fitted, pd.DataFrame(values).groupby(ARM).mean())


def test_a_number_has_its_slope(rng):
    dose, truth = rng.normal(size=300), 0.8 * (np.arange(30) < 3)
    values = shares(rng, truth, present=0.7, x=dose)
    found = table(values, pd.DataFrame({"dose": dose}), "dose", linear=True)
    assert_allclose(found["abundance_effect"], truth, atol=0.2)


def test_no_one_cell_sets_the_scale(rng):
    values = shares(rng, 1.5 * (np.arange(40) == 0), present=0.6)
    before = table(values)["effect"]
    values[(values[:, 9] == 0).argmax(), 9] = 1e-12
    assert_allclose(table(values)["effect"].drop("Column 9"), before.drop("Column 9"), atol=0.05)


def test_the_order_of_samples_and_taxa_changes_nothing(rng):
    counts = pd.DataFrame(rng.multinomial(500, shares(rng, 2.0 * (np.arange(30) < 3), lowest=-5)))
    counts, rows = counts.add_prefix("taxon "), rng.permutation(N)
    shuffled = table(counts.iloc[rows, ::-1], X.iloc[rows])
    pd.testing.assert_frame_equal(shuffled[::-1], table(counts), rtol=1e-3)


def test_a_note_says_when_no_majority_is_stable(rng):
    for changes, expected in [(np.linspace(-3, 3, 30), True), (np.arange(30) < 6, False)]:
        notes = ms.part_effects(X, ms.Compositions(shares(rng, changes)), "arm").notes
        assert any("no stable majority" in note for note in notes) == expected


def test_effects_by_cohort_differ_only_where_they_should(rng):
    arm, cohort = np.arange(600) % 2, np.arange(600) // 200
    present = np.full((600, 30), 0.9)
    present[cohort == 1, 0], present[cohort == 2, 2] = 0.4, 0
    values = shares(rng, 1.5 * (np.arange(30) < 3), present=present, x=arm)
    values[cohort == 2, 1] /= np.exp(1.5 * arm[cohort == 2])
    predictors = pd.DataFrame({"arm": arm, "cohort": cohort}).astype(str)
    result = ms.part_effects(predictors, ms.Compositions(values), "arm", by="cohort")
    expected = [[1.5, 1.5, 1.5], [1.5, 1.5, 1.5], [1.5, 0, 0]]
    assert result.levels == ("0", "1", "2")
    assert_allclose(result.effect[:, :3], expected, atol=0.5)
    assert list(np.flatnonzero(result.beside["heterogeneity_qvalue"][0] <= 0.01)) == [1]
    crossed = ms.part_effects(predictors, ms.Compositions(values), "arm:cohort")
    assert np.argwhere(crossed.found).tolist() == [[1, 1]]


def test_effects_by_level_of_a_number_are_each_levels_own(rng):
    predictors = X.assign(site=np.repeat(["p", "q"], N // 2), age=rng.normal(size=N))
    y = ARM * (predictors["site"] == "q") + rng.normal(size=N)
    means = y.groupby([predictors["site"], ARM]).mean().unstack()
    result = ms.part_effects(predictors[["arm", "site"]], y, "arm", by="site")
    assert_allclose(result.effect[:, 0], means[1] - means[0])
    for by, message in [("age", "categorical"), ("arm", "one other column")]:
        with pytest.raises(ms.InputError, match=message):
            ms.part_effects(predictors, y, "arm", by=by)


@pytest.mark.parametrize("kept", [0.05, 0.4, 0.9, 1])
def test_thinning_gives_the_binomial_means(kept):
    counts, k = np.array([1.0, 2, 7, 60]), np.arange(1, 61)
    chances = binom.pmf(k, counts[:, None], kept)
    seen, logs, single = thinned(counts, np.full(4, kept))
    assert_allclose([seen, single], [chances.sum(axis=1), chances[:, 0]], atol=1e-12)
    assert_allclose(seen * logs, chances @ digamma(k + 1), atol=0.02)


def test_the_bias_of_each_column_is_its_slope_in_the_log_depth(rng):
    means = 100 * softmax(np.linspace(0, -6, 12)) * rng.lognormal(0, 0.5, (100_000, 12))
    counts = [rng.poisson(means * factor) for factor in np.exp([-0.2, 0, 0.2])]
    logs = [digamma(each + 1.0) for each in counts]
    present = [each > 0 for each in counts]
    cells = np.nonzero(counts[1])
    single, ones = 1.0 * (counts[1][cells] == 1), np.ones(len(cells[0]))
    taxa = TwoPart(means.shape, *cells, ones, logs[1][cells], single, digamma(2) * ones)
    low, _, high = (
        np.r_[np.log(p.mean(axis=0)), np.average(y, 0, p)]
        for p, y in zip(present, logs, strict=True)
    )
    assert_allclose(taxa.columns(np.zeros(100_000, int)).bias[0], (high - low) / 0.4, atol=0.04)


def test_shared_noise_is_a_ridge_regression_with_honest_errors(rng):
    loadings = rng.normal(size=(3, 80))
    noise, new = (rng.normal(size=(n, 3)) @ loadings + rng.normal(size=(n, 80)) for n in (40, 4000))
    shared = SharedNoise.of(noise, 40, np.zeros(80), np.arange(80))
    Z = noise / shared.spreads / np.sqrt(40)
    slopes = np.linalg.solve(Z[:, 1:].T @ Z[:, 1:] + 2 * np.eye(79), Z[:, 1:].T @ Z[:, 0])
    assert_allclose(shared.predicted(noise)[:, 0], Z[:, 1:] @ slopes * np.linalg.norm(noise[:, 0]))
    errors = (new - shared.predicted(new)).std(axis=0)
    assert np.mean(errors / shared.left) == pytest.approx(1, abs=0.1)
    assert np.mean(errors / shared.spreads) < 0.7


def read(folder):
    return (pd.read_csv(folder / name, index_col=0) for name in ("samples.csv", "shares.csv.gz"))


def test_the_known_markers_of_colorectal_cancer_lead(data_dir):
    samples, values = read(data_dir / "colorectal_cohorts")
    predictors, name = samples[["study_condition", "studyID"]], "study_condition"
    leading = table(values, predictors, name, values=["control", "CRC"]).nsmallest(6, "pvalue")
    markers = ["Fusobacterium_nucleatum", "Parvimonas_micra", "Peptostreptococcus_stomatis"]
    assert (leading.loc[[*markers, "Gemella_morbillorum"], "effect"] > 2).all()


def test_nothing_rarer_and_scarcer_is_higher_in_dysbiosis(data_dir):
    samples, values = read(data_dir / "ibd_gut")
    samples, values = samples[kept := values.any(axis=1)], values[kept]
    ill = samples[["dysbiosis_state"]] != "none"
    found = table(values, ill, "dysbiosis_state", groups=samples["participant_id"])
    higher = values.loc[:, ((found["qvalue"] <= 0.05) & (found["effect"] > 0)).to_numpy()]
    means = [each.groupby(ill.iloc[:, 0]).mean().diff().iloc[1] for each in (higher, higher > 0)]
    assert higher.shape[1] > 0
    assert (np.maximum(*means) > 0).all()


def visits(rng, people=60, each=8):
    """A third of the people are treated at two visits. Their usual levels differ widely."""
    person = np.arange(people * each) // each
    treated = (person % 3 == 0) & (np.arange(people * each) % each < 2)
    logs = rng.normal(size=(people, 30))[person] * np.linspace(0, 3, 30)
    logs += rng.normal(size=(len(person), 30))
    logs[treated, :3] += 1.5
    return pd.DataFrame({"drug": np.where(treated, "yes", "no")}), np.exp(logs), person


def test_an_idle_covariate_leaves_the_errors_within_persons_as_they_are():
    X, values, person = visits(rng := np.random.default_rng(0))
    tables = [
        ms.part_effects(each, ms.Compositions(values), "drug", groups=person).table()
        for each in (X, X.assign(idle=rng.normal(size=len(X))))
    ]
    assert np.median(tables[0]["se"] / tables[1]["se"]) == pytest.approx(1, abs=0.05)
    assert all((each["qvalue"][:3] <= 0.05).all() for each in tables)


def test_between_groups_a_factor_goes_only_as_far_as_any_group_does():
    X, values, person = visits(np.random.default_rng(0))
    Y = ms.Compositions(values)
    levels, numbers = (
        ms.part_effects(each, Y, "between(drug)", groups=person) for each in (X, X.eq("yes") * 1.0)
    )
    assert_allclose(levels.effect, numbers.effect, atol=1e-6)
    assert_allclose(levels.beside["prevalence"], 1)
    assert any("25% in yes" in note for note in levels.notes)
