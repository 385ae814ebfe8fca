"""Which of many predictors matter, each by itself?"""

from collections.abc import Iterator

import pandas as pd

from metricsdr.model.constants import LEVEL
from metricsdr.report.figures import Picture
from metricsdr.report.record import Record
from metricsdr.report.section import Facts, Section
from metricsdr.report.words import count, percent, pvalue, series


def _screen(record: Record) -> Facts | None:
    if (screen := record.screen) is None:
        return None
    return {
        "n_predictors": len(screen.names),
        "n_clear": len(record.screened_predictors),
        "n_discoveries": (screen.qvalues <= LEVEL).sum(),
        "strongest": screen.strongest().reset_index(),
    }


def _table(record: Record) -> pd.DataFrame:
    if record.screen is None:
        return pd.DataFrame(columns=["pvalue", "adjusted", "qvalue", "share"]).rename_axis(
            "predictor"
        )
    return record.screen.strongest(len(record.screen.names))


def _details(record: Record, facts: Facts) -> Iterator[str]:
    screen, clear = facts["screen"], record.screened_predictors
    outcome = f"{series(clear)} {'stand' if clear[1:] else 'stands'}" if clear else "none stands"
    yield (
        f"The {screen['n_predictors']:,} predictors are too many to fit at once, so each was "
        f"tested by itself, on all the subjects. Allowing for their number, {outcome} out."
    )
    if screen["n_discoveries"] > len(clear):
        found = count(screen["n_discoveries"], "predictor")
        yield f"A false discovery rate of {LEVEL:.0%} admits {found}."


def _cautions(record: Record, facts: Facts) -> Iterator[str]:
    if record.tests and record.screened_predictors:
        yield (
            f"Shares and effects come from a model of {series(record.tested.predictors)}. The "
            "strongest of many look stronger than they are, and its intervals and p-values do not "
            "allow for that choice. Report the screen's."
        )


def _printed(record: Record, facts: Facts) -> Iterator[str]:
    cells = {
        f"  {row['predictor']}": {
            "share": percent(row["share"]),
            "p": pvalue(row["pvalue"]),
            "adjusted p": pvalue(row["adjusted"]),
            "q": pvalue(row["qvalue"]),
        }
        for row in facts["screen"]["strongest"][:10]
    }
    yield "The strongest predictors, each by itself:"
    yield from pd.DataFrame(cells).T.to_string().splitlines()


def _content(record: Record, facts: Facts) -> Facts:
    assert record.screen is not None
    caption = "Each predictor's p-value against what chance would give. Blue ones stand out."
    return {"picture": Picture(record.screen.plot, caption, 3.4)}


SECTION = Section(
    "screen",
    "Screen",
    is_shown=lambda record: record.screen is not None,
    facts={"screen": _screen},
    tables={"screen.csv": _table},
    details=_details,
    cautions=_cautions,
    printed=_printed,
    content=_content,
    methods=lambda record, facts: [
        "Each predictor had a score test by itself, on the normal scores of the null model's "
        "residuals, with a saddlepoint tail corrected for skewness and kurtosis. The p-values "
        "were adjusted by Holm's method, and by Benjamini and Hochberg's."
    ],
)
