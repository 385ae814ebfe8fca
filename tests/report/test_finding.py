from dataclasses import replace

import pytest

from metricsdr.report.summary import finding
from metricsdr.report.text import plain_text


@pytest.fixture
def facts(analysis):
    return analysis.summary()


def test_a_clean_result_has_only_the_caution_about_who_was_left_out(facts):
    (caution,) = facts["finding"]["cautions"]
    assert caution.startswith("The analysis leaves out 1 subject. Check")


@pytest.mark.parametrize(("pvalue", "status"), [(0.05, "found"), (0.051, "none")])
def test_the_overall_test_alone_gives_the_verdict(analysis, pvalue, status):
    changed = replace(analysis, association=replace(analysis.association, pvalue=pvalue))
    words = changed.summary()["finding"]
    assert words["status"] == status
    assert words["headline"].startswith("No association") == (status == "none")


@pytest.mark.parametrize(("angle", "holds"), [(11.2, True), (45, False)])
def test_a_large_move_says_whether_the_first_direction_holds(analysis, facts, angle, holds):
    facts["influence"]["without"].update(delta=1.0, first_direction_angle=angle)
    facts["influence"]["beyond_cutoff"] = []
    assert "great deal" not in finding(analysis, facts)["cautions"][0]
    facts["influence"]["beyond_cutoff"] = ["007"]
    caution = finding(analysis, facts)["cautions"][0]
    assert "change a great deal (Δ = 1.00)" in caution
    assert ("Direction 1 holds, to within 12°." in caution) == holds


def test_a_loading_that_the_tests_do_not_confirm_is_not_named(analysis, facts):
    facts["loadings"][2].update(standardised_loading=0.4, lower=0.1, upper=2)
    assert "Direction 1 rises with dose." in plain_text(analysis, facts)


def test_the_fits_that_differ_are_named(analysis, facts):
    facts["sensitivity"][0].update(method="auto", metric="w2", delta=1.2, first_direction_angle=60)
    assert "method: MetricSDR under w2." in finding(analysis, facts)["cautions"][0]


def test_the_text_gives_reference_levels_and_repeats_no_line(analysis, facts):
    for n_axes in (1, 2):
        facts["influence"]["n_axes"] = n_axes
        text = plain_text(analysis, facts)
        assert ("first axis only: =1+1" in text) == (n_axes > 1)
    assert "Levels of site are compared with north." in text
