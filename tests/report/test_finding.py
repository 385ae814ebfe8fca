import pytest

from metricsdr.report.summary import finding
from metricsdr.report.text import plain_text


@pytest.fixture
def facts(analysis):
    return analysis.summary()


def test_a_clean_result_has_only_the_caution_about_who_was_left_out(facts):
    assert finding("found", "distributions", facts)["cautions"] == [
        "The analysis leaves out 1 subject."
    ]


@pytest.mark.parametrize(
    ("status", "start"), [("weak", "There is weak evidence"), ("untested", "Whether the")]
)
def test_doubtful_directions_are_called_so(facts, status, start):
    words = finding(status, "distributions", facts)
    assert words["headline"].startswith(start)
    assert "may be noise" in words["cautions"][0]


@pytest.mark.parametrize(("angle", "holds"), [(11.2, True), (45, False)])
def test_a_large_move_says_whether_the_first_direction_holds(facts, angle, holds):
    facts["influence"]["without"].update(delta=1.0, first_direction_angle=angle)
    caution = finding("found", "distributions", facts)["cautions"][0]
    assert "changes a great deal (Δ = 1.00)" in caution
    assert caution.endswith("Direction 1 holds, to within 12°.") == holds


def test_tests_and_loadings_that_disagree_are_both_reported(facts):
    dose, _, site = facts["predictor_tests"]
    dose.update(pvalue=0.5, adjusted=0.9)
    site.update(pvalue=0.001, adjusted=0.002)
    details = " ".join(finding("found", "distributions", facts)["details"])
    assert "The tests point to site, but" in details
    assert "The loadings point to dose, but" in details


def test_a_trifling_loading_is_not_named(facts):
    facts["loadings"][2].update(standardised_loading=0.004, lower=0.001, upper=0.01)
    assert "site" not in " ".join(finding("found", "distributions", facts)["details"])


def test_the_fits_that_differ_are_named(facts):
    facts["sensitivity"][0].update(method="auto", metric="w2", delta=1.2, first_direction_angle=60)
    assert finding("found", "distributions", facts)["cautions"][0].endswith(
        "method: MetricSDR under w2."
    )


def test_the_text_gives_groups_and_reference_levels_and_repeats_no_line(facts):
    facts["data"]["n_groups"] = 20
    for n_axes in (1, 2):
        facts["influence"]["n_axes"] = n_axes
        text = plain_text(facts)
        assert ("first axis only: =1+1" in text) == (n_axes > 1)
    assert "60 subjects in 20 groups" in text
    assert "Levels of site are compared with north." in text
