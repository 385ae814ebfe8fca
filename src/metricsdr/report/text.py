"""The summary that the command prints."""

from textwrap import fill

from metricsdr.report.record import Record
from metricsdr.report.section import Facts
from metricsdr.report.sections import shown, supplied

_WIDTH = 100


def plain_text(record: Record, facts: Facts) -> str:
    finding = facts["finding"]
    paragraphs = [
        [finding["headline"], *finding["details"]],
        [f"Caution: {line}" for line in finding["cautions"]],
        *(supplied(section, "printed", record, facts) for section in shown(record)),
    ]
    return laid_out(paragraphs)


def laid_out(paragraphs: list[list[str]]) -> str:
    text = "\n\n".join(
        "\n".join(map(_wrapped, lines)).lstrip("\n") for lines in paragraphs if lines
    )
    # An id must not be able to send control codes to a terminal.
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def _wrapped(line: str) -> str:
    if line.startswith(" "):  # a row of a table
        return line
    return fill(
        line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
    )
