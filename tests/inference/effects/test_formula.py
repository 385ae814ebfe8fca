import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import metricsdr as ms


@pytest.fixture
def data(rng):
    X = pd.DataFrame(rng.normal(size=(90, 3)), columns=["a", "b", "wind speed"])
    X = X.assign(dose=np.exp(X.a + rng.normal(size=90)), soil=rng.choice(list("xyz"), 90))
    return X, np.c_[X.a * X.b, X.a] + rng.normal(size=(90, 2))


@pytest.mark.parametrize(
    ("formula", "columns"),
    [
        ("y ~ log(dose) + `wind speed`", lambda X: [np.log(X.dose), X["wind speed"]]),
        ("a * b", lambda X: [X.a, X.b, X.a * X.b]),
        ("a:b", lambda X: [X.a * X.b]),
        ("soil / a", lambda X: [d * v for v in (1, X.a) for d in (X.soil == s for s in "xyz")]),
        ("poly(a, 2) + I(-b^2 / 2)", lambda X: [X.a, X.a**2, X.b**2]),
        ("set(a, soil)", lambda X: [X.a, X.soil == "x", X.soil == "y"]),
        ("C(a > 0) + np.abs(`wind speed`)", lambda X: [X.a > 0, X["wind speed"].abs()]),
        (". - soil - dose", lambda X: [X.a, X.b, X["wind speed"]]),
    ],
)
def test_a_formula_fits_the_columns_that_it_names(data, formula, columns):
    X, Y = data
    residuals = np.linalg.lstsq(Z := np.column_stack([np.ones(90), *columns(X)]), Y)[0]
    r2 = 1 - ((Y - Z @ residuals) ** 2).sum() / (90 * Y.var(axis=0).sum())
    assert ms.effects(X, Y, formula=formula, linear=True).r2 == pytest.approx(r2)


def test_no_origin_or_reference_level_matters(data):
    X, Y = data
    moved = X.assign(a=X.a + 50, soil=pd.Categorical(X.soil, list("zyx")))
    ours, theirs = (ms.effects(each, Y, formula="a * b + a * soil") for each in (X, moved))
    assert_allclose(
        *(each.table()[["share", "unique", "alone"]] for each in (ours, theirs)), atol=1e-9
    )
    assert ours.table()["adjusted"]["a:b"] < 0.01


def test_within_and_between_people(rng):
    person = np.arange(400) // 5
    usual, today = rng.normal(size=80)[person], rng.normal(size=400)
    X, today = pd.DataFrame({"salt": usual + today}), today - np.bincount(person, today)[person] / 5
    y = today + rng.normal(size=400)
    table = ms.effects(X, y, formula="within(salt) + between(salt)", groups=person).table()
    assert table["share"].tolist() == pytest.approx([np.corrcoef(today, y)[0, 1] ** 2, 0], abs=0.02)
    assert table["pvalue"].iloc[0] < 0.01 < table["pvalue"].iloc[1]


def test_a_confounder_left_out_of_the_formula_is_held_fixed_with_its_curve(rng):
    age = rng.normal(size=300)
    X = pd.DataFrame({"age": age, "a": age**2 + rng.normal(size=300), "b": rng.normal(size=300)})
    result = ms.effects(X, age**2 + rng.normal(size=300), formula="a", confounders=["age"])
    assert result.r2 < 0.02 < 0.5 < result.confounded
    assert result.notes == ("The formula leaves out b.",)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("a + c", "names c, which is not a column"),
        ("a +* b", "cannot be read"),
        ("log(a", "cannot be read"),
        ("a + a^2", r"write I\(x\^2\)"),
        (". - typo", "names typo"),
        ("a - b", "takes away b"),
        ("0 + a", "removes the constant"),
        ("2 * a", "cannot hold 2"),
        ("(a + b + dose)**1000", "adds no term"),
        ("*".join(f"I(a + {k})" for k in range(40)), "expands to over"),
        ("-" * 3000 + "a", "cannot be read"),
        ("I(" + "-" * 3000 + "a)", "cannot be read|deeply nested"),
        ("(" * 40 + "a" + ")" * 40, "nests over"),
        ("a + " * 4000 + "a", "characters"),
        ("a + (1 | c)", "names c"),
        ("C(soil, 'w')", "choose one of"),
        ("a | b", "several parts"),
        ("1", "no term to test"),
        ("log(a)", r"log\(a\) of .* is missing"),
        ("log(soil)", "needs numbers"),
        ("I(a - a)", "is constant"),
        ("a + I(2 * a)", "collinear"),
        ("within(a)", "needs to know the groups"),
        ("print(a)", "cannot hold print"),
        ("a.mean()", "cannot hold a.mean"),
        ("I([x for x in a])", "cannot be read"),
        ("I(a * 9 ** 9 ** 9)", "is inf"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_refused_and_never_run(data, formula, message, capsys):
    with pytest.raises(ms.InputError, match=message):
        ms.effects(*data, formula=formula)
    assert not capsys.readouterr().out


def test_any_name_can_stand_in_a_call(rng):
    X = pd.DataFrame(rng.random((30, 3)) + 1, columns=["yield", "dose (µg)", "Sepal.Length"])
    formula = "log(`dose (µg)`) + log(`yield`) + sqrt(Sepal.Length)"
    names = ms.predictor_tests(X, rng.normal(size=30), formula=formula).names
    assert names == ("log(dose (µg))", "log(yield)", "sqrt(Sepal.Length)")


@pytest.mark.parametrize(
    "term", ["C(soil, 'y')", 'relevel(soil, ref="y")', "C(soil, contr.treatment('y'))"]
)
def test_a_reference_level_holds_in_the_effects(data, term):
    result = ms.fit(*data, f"a + {term}").part_effects("soil")
    assert result.compared == ("y", "x", "z")


def test_a_set_may_hold_an_interaction(data):
    together, apart = (ms.fit(*data, f, linear=True) for f in ("b + set(a, a:b)", "a * b"))
    assert together.effects().r2 == pytest.approx(apart.effects().r2)


def test_an_interaction_of_three_is_a_difference_of_those_of_two(rng):
    X = pd.DataFrame(rng.choice(["no", "yes"], (120, 3)), columns=list("abc"))
    y = pd.Series(rng.normal(size=120))
    cells = y.groupby([X.a, X.b, X.c]).mean().to_numpy()
    result = ms.fit(X, y, "a * b * c").part_effects("a:b:c")
    assert result.effect.item() == pytest.approx(cells @ [-1, 1, 1, -1, 1, -1, -1, 1])


def test_a_formula_holds_in_every_result(rng):
    X = pd.DataFrame({"dose": np.exp(2 * rng.normal(size=150)), "note": np.nan})
    y = np.log(X.dose) + 0.3 * rng.normal(size=150)
    fit = ms.fit(X, y, "log(dose)", linear=True)
    effect = fit.part_effects("dose")
    assert effect.effect.item() == pytest.approx(np.ptp(np.log(effect.compared)), rel=0.05)
    assert (
        fit.check_fit().adjusted[0] > 0.05 > ms.check_fit(X[["dose"]], y, linear=True).adjusted[0]
    )
    assert_allclose(fit.cooks_distance().values, ms.cooks_distance(np.log(X[["dose"]]), y).values)


def test_random_formulas_give_a_fit_or_an_input_error(data, rng):
    pieces = ["a", "b", "soil", "1", "0", ".", "log(dose)", "C(", "(", ")", "`", "'", "2", ","]
    pieces += ["+", "-", "*", ":", "/", "^", "|", "||", "~", "%in%", "{", "["]
    outcomes = set()
    for _ in range(1500):
        try:
            formula = " ".join(rng.choice(pieces, rng.integers(1, 7)))
            outcomes.add(type(ms.fit(*data, formula, linear=True).formula))
        except ms.InputError:
            outcomes.add(None)
    assert outcomes == {str, None}
