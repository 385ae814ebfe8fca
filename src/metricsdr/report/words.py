"""Numbers and lists as a sentence gives them."""

from collections.abc import Iterable
from math import floor, log10

PARTS = {
    "data": "The data",
    "fit": "The fit",
    "association": "The test of association",
    "predictor_tests": "The tests of each predictor",
    "intervals": "The intervals",
    "influence": "Cook's distance",
    "first_axis": "Cook's distance on the first axis",
    "masking": "The search for subjects that mask one another",
    "without_influential": "The fit without the flagged subjects",
    "sensitivity": "The comparison of metrics and methods",
    "summaries": "The summaries of the responses",
    "fitted": "The fitted responses",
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


def pvalue(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1g}"


def method_name(method: str) -> str:
    return "MetricSDR" if method == "auto" else method


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def series(items: Iterable[str], most: int = 6) -> str:
    """a, b and c."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
