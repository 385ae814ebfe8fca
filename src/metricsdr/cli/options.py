"""The options of the commands, each declared once."""

from typing import Annotated, Any

import typer

_PREDICTORS, _LAYOUT = "Predictors", "Layout of the response"
_CELLS, _RUNNING = "Reading cells", "Running"
FLAGS: set[str] = set()  # all that are declared below


def _option(
    name: str, metavar: str | None, help: str, panel: str | None = None, **more: Any
) -> Any:
    FLAGS.update(name.split("/"))
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, **more)


def _text(name: str, metavar: str, help: str, panel: str | None = None) -> Any:
    return _option(name, metavar, help, panel, show_default=False)


Text = str | None

Predictors = Annotated[
    str, typer.Argument(help="A CSV, TSV, Excel or Parquet table with a row for each subject.")
]
Response = Annotated[
    str,
    typer.Argument(help="A table, a folder with a file for each subject, or .npy, .npz or .mat."),
]
Kind = Annotated[
    str,
    _text(
        "--kind",
        "KIND",
        "vector, distribution, network, curve, covariance, direction, composition or distances.",
    ),
]
Id = Annotated[Text, _text("--id", "COLUMN", "The column of subjects' ids.")]
OutFolder = Annotated[str, _option("--out", "DIR", "The folder for the report and its tables.")]
OutFile = Annotated[str, _text("--out", "FILE", "The .csv or .tsv file to write.")]
Metric = Annotated[
    Text, _text("--metric", "NAME", "Such as w2, diffusion:t=1 or aitchison:pseudocount=0.5.")
]
Method = Annotated[str, _option("--method", "NAME", "auto, sa-ols, sa-sir, kf-ols and so on.")]
Dims = Annotated[str, _option("--dims", "N", "The number of directions.")]

Columns = Annotated[Text, _text("--columns", "A,B", "The predictors; else all.", _PREDICTORS)]
Categorical = Annotated[
    Text, _text("--categorical", "A,B", "Columns whose numbers are labels.", _PREDICTORS)
]
Numeric = Annotated[
    Text, _text("--numeric", "A,B", "Columns whose whole numbers are quantities.", _PREDICTORS)
]
Adjust = Annotated[Text, _text("--adjust", "A,B", "Confounders to hold fixed.", _PREDICTORS)]
Groups = Annotated[
    Text, _text("--groups", "COLUMN", "The person, where one has several rows.", _PREDICTORS)
]
DropUnmatched = Annotated[
    bool, _option("--drop-unmatched", None, "Leave out ids found in one file only.", _PREDICTORS)
]

ResponseId = Annotated[
    Text, _text("--response-id", "COLUMN", "Its column of ids, if named otherwise.", _LAYOUT)
]
Value = Annotated[Text, _text("--value", "COLUMN", "The values of a long table.", _LAYOUT)]
Time = Annotated[Text, _text("--time", "COLUMN", "The times or dates of curves.", _LAYOUT)]
FromStart = Annotated[
    bool, _option("--from-start", None, "Count each curve's times from its first.", _LAYOUT)
]
Part = Annotated[
    Text, _text("--part", "COLUMN", "The taxon or component that a value is of.", _LAYOUT)
]
Weight = Annotated[Text, _text("--weight", "COLUMN", "The weights of a sample.", _LAYOUT)]
Bins = Annotated[
    Text,
    _text("--bins", "COLUMN", "Histograms: their bins, or 'header' in a wide table.", _LAYOUT),
]
Edges = Annotated[Text, _text("--edges", "FROM,TO", "The node columns of an edge list.", _LAYOUT)]
Transposed = Annotated[
    Text,
    _text("--transposed", "COLUMN", "Subjects are columns, and this one names the rows.", _LAYOUT),
]
Directed = Annotated[
    bool | None,
    _option("--directed/--undirected", None, "Of networks.", _LAYOUT, show_default=False),
]

Exclude = Annotated[Text, _text("--exclude", "A,B", "Columns to ignore in any table.", _CELLS)]
Token = Annotated[
    list[str] | None,
    _text("--token", "TEXT=MEANING", "Such as suppressed=5 or -999=missing. Repeatable.", _CELLS),
]
DropMissing = Annotated[
    bool, _option("--drop-missing", None, "Skip missing values in samples and curves.", _CELLS)
]
Decimal = Annotated[Text, _text("--decimal", "MARK", "point or comma, if unclear.", _CELLS)]
DateOrder = Annotated[Text, _text("--date-order", "ORDER", "dmy or mdy, if unclear.", _CELLS)]
Encoding = Annotated[Text, _text("--encoding", "NAME", "Such as cp1250 or cp932.", _CELLS)]

Seed = Annotated[int, _option("--seed", "N", "The seed of everything random.", _RUNNING, min=0)]
Jobs = Annotated[
    int | None, _text("--jobs", "N", "Worker processes; else all cores for large work.", _RUNNING)
]
Scheduler = Annotated[
    Text, _text("--scheduler", "ADDRESS", "A Dask scheduler to do the work.", _RUNNING)
]

Table = Annotated[int | None, _text("--table", "N", "1 to 4, or 5 for the slides; else all.")]
Repeats = Annotated[int, _option("--repeats", "R", "Simulated samples for each cell.", min=1)]
