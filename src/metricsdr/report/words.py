"""Numbers and lists as a sentence gives them."""

from collections.abc import Iterable
from math import floor, log10

_LEAST_PVALUE = 1e-16  # as in R: smaller tails say nothing more

# The steps that can be left out, and then the other subjects of notes.
OPTIONAL_STEPS = {
    "association": "The test of association",
    "predictor_tests": "The tests of each predictor",
    "effects": "The shares of variation",
    "contrasts": "The comparisons of levels",
    "part_effects": "The effects on each part",
    "fitted": "The fitted responses",
    "fit_check": "The check of the fit",
    "prediction": "The held-out R²",
    "intervals": "The intervals of the loadings",
    "summaries": "The summaries of the responses",
    "along": "The responses along each direction",
    "influence": "Cook's distance",
    "first_axis": "Cook's distance on the first axis",
    "masking": "The search for subjects that mask one another",
    "without_influential": "The fit without the influential subjects",
    "retest": "The tests without the subjects beyond the cut-off",
    "figures": "The figures",
}
STEPS = OPTIONAL_STEPS | {
    "data": "The data",
    "screen": "The screen of the predictors",
    "selection": "The fit to the predictors that the screen found",
    "fit": "The directions",
    "sensitivity": "The comparison of metrics and methods",
    "wording": "Some of the report's text or tables",
}


def number(value: float | None) -> str:
    """Three significant digits, written out unless that would take many zeros."""
    if value is None:
        return "n/a"
    if value == 0:
        return "0"
    power = floor(log10(abs(float(f"{value:.3g}"))))
    return f"{value:,.{max(2 - power, 0)}f}" if -5 < power < 7 else f"{value:.2e}"


def decimals(value: float | None, places: int = 2) -> str:
    return "n/a" if value is None else f"{value:z.{places}f}"


def percent(share: float | None) -> str:
    if share is None:
        return "n/a"
    return f"{100 * share:z.{int(0.0005 <= abs(share) < 0.0995 or 0.99 < share < 1)}f}%"


def found_share(share: float, upper: float) -> str:
    """Of what a test has found. Net of chance it may come to nothing, and then has only a limit."""
    return (
        f"at most {percent(upper)}" if percent(share) == "0%" != percent(upper) else percent(share)
    )


def span(ends: Iterable[float | None]) -> str:
    """An interval of shares, short enough for a table."""
    lower, upper = map(percent, ends)
    return f"{lower.removesuffix('%')}–{upper}"


def pvalue(value: float) -> str:
    if value < _LEAST_PVALUE:
        return f"< {_LEAST_PVALUE:g}"
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1g}"


def p_is(value: float) -> str:
    return f"p = {pvalue(value)}".replace("= <", "<")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def method_name(method: str) -> str:
    return {"auto": "MetricSDR", "metric-sdr": "MetricSDR", "sparse": "SparseSDR"}.get(
        method, method
    )


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def series(items: Iterable[str], most: int = 6) -> str:
    """a, b and c."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
