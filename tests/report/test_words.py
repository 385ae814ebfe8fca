import pytest

from metricsdr.reduction.methods import METHODS, named_estimator
from metricsdr.report import words


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.99996, "1.00"), (-0.012345, "-0.0123"), (12345.6, "12,346"), (2e-9, "2.00e-09")],
)
def test_numbers_keep_three_digits(value, text):
    assert words.number(value) == text


def test_small_pvalues_keep_their_size():
    told = list(map(words.p_is, (0.0312, 0.00042, 3.2e-7, 1e-30, 0)))
    assert told == ["p = 0.031", "p = 0.0004", "p = 3e-07", "p < 1e-16", "p < 1e-16"]


def test_series():
    lists = [words.series("abcde"[:n], most=3) for n in (0, 1, 2, 3, 5)]
    assert lists == ["", "a", "a and b", "a, b and c", "a, b and 3 more"]


@pytest.mark.parametrize("method", METHODS)
def test_each_citation_of_a_method_has_its_reference(method):
    estimator = named_estimator(method, 1)
    assert len(estimator.citations) == estimator.phrase.count("(")
    assert all(work.key in estimator.phrase for work in estimator.citations)
