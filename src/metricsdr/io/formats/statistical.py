"""Stata, SPSS and SAS files, with their value labels and missing codes."""

import codecs

import pandas as pd

from metricsdr.core.errors import import_extra
from metricsdr.core.isolation import isolated
from metricsdr.io.source import Source

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
SUFFIXES = tuple(_READERS)


def table(source: Source) -> pd.DataFrame:
    """The codes that the file declares missing come as NaN."""
    pyreadstat = import_extra("pyreadstat", "stata")
    remedy = (
        "If its text is at fault, name the encoding, such as {encoding}; or else copy it again."
    )
    with source.opened_as("a Stata, SPSS or SAS file", remedy, encoding="cp1252"):
        # The library knows encodings by iconv's names, which Python's own spelling of them fits.
        name = source.suffix != ".por" and source.use("encoding")
        options = {"encoding": codecs.lookup(name).name} if name else {}
        frame, about = isolated(
            getattr(pyreadstat, _READERS[source.suffix]), source.path, **options
        )
        names = dict(about.variable_value_labels)
        # SAS keeps its labels in a catalogue beside the data.
        catalogues = source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")
        for path in (path for path in catalogues if source.suffix == ".sas7bdat" and path.exists()):
            known = isolated(pyreadstat.read_sas7bcat, path, **options)[1].value_labels
            names = {
                k: known[it] for k, it in about.variable_to_label.items() if it in known
            } | names
    for column, levels in names.items():
        frame[column] = labelled(frame[column], levels)
    return frame


def labelled(codes: pd.Series, levels: dict[float | str, str]) -> pd.Series:
    """A factor if every code has a label. A label among numbers, as Refused, needs a token."""
    present = sorted(codes.dropna().unique())
    if not any(code in levels for code in present):
        return codes
    text = codes.astype(object).map(lambda code: levels.get(code, code))
    if not all(code in levels for code in present):
        return text
    return text.astype(pd.CategoricalDtype(list(dict.fromkeys(levels[code] for code in present))))
