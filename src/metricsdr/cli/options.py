"""The options that several commands share."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import typer

from metricsdr.cli.declaring import condition, names, numbers, option, pairs

Text = str | None
Texts = list[str] | None

Predictors = Annotated[str, typer.Argument(help="A table with a row for each subject.")]
Response = Annotated[
    str, typer.Argument(help="A table, an array file, or a folder with files for each subject.")
]
_KINDS = (
    "vector, distribution, network, curve, map, covariance, direction, composition, distances, "
    "label or survival."
)
Id = Annotated[Text, option("--id", "COLUMN", "The column of subjects' ids.")]
OutFolder = Annotated[str, option("--out", "DIR", "The folder to write to.", show_default=True)]
Seed = Annotated[int, option("--seed", "N", "The seed of everything random.", "Running", min=0)]
Join = Annotated[
    Texts, option("--join", "FILE", "One more table with the same ids. Repeatable.", "Predictors")
]


layout = partial(option, panel="Layout of the response")
reading = partial(option, panel="Reading any file")
running = partial(option, panel="Running")


@dataclass(frozen=True)
class Layout:
    kind: Annotated[str, option("--kind", "KIND", _KINDS)]
    metric: Annotated[Text, option("--metric", "NAME", "Such as w2 or diffusion:t=1.")] = None
    tree: Annotated[Text, option("--tree", "FILE", "The phylogeny, for UniFrac.")] = None
    positions: Annotated[Text, layout("--positions", "FILE", "Sites or nodes: name,x,y,z.")] = None
    adjacency: Annotated[Text, layout("--adjacency", "FILE", "A matrix of neighbours.")] = None
    times: Annotated[Text, layout("--times", "0,800", "A map's first and last time.")] = None
    min_prevalence: Annotated[
        float | None, option("--min-prevalence", "SHARE", "Keep the taxa that this many have.")
    ] = None
    edge_scale: Annotated[Text, option("--edge-scale", "SCALE", "log or share.")] = None
    value: Annotated[Text, layout("--value", "COLUMN", "The values of a long table.")] = None
    time: Annotated[Text, layout("--time", "COLUMN", "The times or dates of curves.")] = None
    time_format: Annotated[Text, layout("--time-format", "FORM", "day-{}, %H%M or order.")] = None
    day_starts: Annotated[
        Text,
        layout("--day-starts", "HH:MM", "When a day starts. It folds timestamps into one day."),
    ] = None
    time_zone: Annotated[Text, layout("--time-zone", "ZONE", "For UTC times: Europe/Berlin.")] = (
        None
    )
    from_start: Annotated[bool, layout("--from-start", None, "Start each curve at 0.")] = False
    part: Annotated[Text, layout("--part", "COLUMN", "The taxon or component of a value.")] = None
    weight: Annotated[Text, layout("--weight", "COLUMN", "The weights of a sample.")] = None
    holds: Annotated[Text, layout("--holds", "WHAT", "samples or densities, if unclear.")] = None
    bins: Annotated[Text, layout("--bins", "COLUMN", "Histograms' bins, or 'header'.")] = None
    bin_format: Annotated[Text, layout("--bin-format", "FORM", "Such as age_{}.")] = None
    bin_edges: Annotated[Text, layout("--bin-edges", "0,5,10", "The edges of the bins.")] = None
    edges: Annotated[Text, layout("--edges", "FROM,TO", "The columns of nodes or pairs.")] = None
    edge_order: Annotated[
        Text, layout("--edge-order", "ORDER", "A flat matrix's first pairs: 1-2,1-3,2-3.")
    ] = None
    directed: Annotated[bool | None, layout("--directed/--undirected", None, "Of networks.")] = None
    transposed: Annotated[
        Text, layout("--transposed", "COLUMN", "Subjects are columns, and this names the rows.")
    ] = None
    files: Annotated[
        Text, layout("--files", "PATTERN", "A folder's files, with {} for the id: {}/fc_*.csv.")
    ] = None
    drop_missing: Annotated[
        bool, layout("--drop-missing", None, "Skip gaps in samples, curves and outcomes.")
    ] = False

    def inputs(self) -> list[str]:
        return list(filter(None, [self.tree, self.positions, self.adjacency]))

    def keywords(self) -> dict[str, Any]:
        """Those of read_response."""
        lists: dict[str, Any] = {"edges": names(self.edges), "times": numbers(self.times, "times")}
        lists |= {
            "bin_edges": numbers(self.bin_edges, "bin_edges"),
            "times": lists["times"] or None,
        }
        return vars(self) | lists | {"kind": self.kind.lower()}


@dataclass(frozen=True)
class Reading:
    exclude: Annotated[Texts, reading("--exclude", "A,B", "Columns and files to ignore.")] = None
    where: Annotated[
        Texts, reading("--where", "COLUMN=VALUE", "Keep such rows; also 'age>=70'. Repeatable.")
    ] = None
    pool: Annotated[bool, reading("--pool", None, "Pool each subject's rows or files.")] = False
    token: Annotated[
        Texts, reading("--token", "TEXT=MEANING", "Such as Low=40 or age:99=missing. Repeatable.")
    ] = None
    strip: Annotated[Texts, reading("--strip", "A,B", "Signs or units beside numbers.")] = None
    decimal: Annotated[Text, reading("--decimal", "MARK", "point or comma, if unclear.")] = None
    date_order: Annotated[Text, reading("--date-order", "ORDER", "dmy or mdy, if unclear.")] = None
    encoding: Annotated[Text, reading("--encoding", "NAME", "Such as cp1252; else UTF-8.")] = None

    def keywords(self) -> dict[str, Any]:
        """Those of read_response."""
        where: dict[str, list[str]] = {}
        for key, value in map(condition, self.where or ()):
            where.setdefault(key, []).append(value)
        return {name: it for name, it in vars(self).items() if name != "token"} | {
            "exclude": names(self.exclude),
            "strip": names(self.strip),
            "where": where,
            "tokens": dict(pairs(self.token, "token", "suppressed=5")),
        }


@dataclass(frozen=True)
class Workers:
    jobs: Annotated[
        int | None, running("--jobs", "N", "Worker processes; else all cores for large work.")
    ] = None
    scheduler: Annotated[Text, running("--scheduler", "ADDRESS", "A Dask scheduler.")] = None

    def workplace(self) -> AbstractContextManager[None]:
        from metricsdr.core.cluster import on_cluster

        return nullcontext() if self.scheduler is None else on_cluster(self.scheduler)

    def n_jobs(self, long_work: bool = False) -> int | None:
        """Worker processes take seconds to start, and threads already use every core."""
        return -1 if self.jobs is None and (long_work or self.scheduler) else self.jobs
