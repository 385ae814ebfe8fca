"""The commands. Each imports the numerical packages itself, so that --help is instant."""

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from metricsdr import __version__
from metricsdr.cli import options as opt
from metricsdr.cli.messages import show, spelled
from metricsdr.cli.outputs import require_writable
from metricsdr.core.errors import InputError, require_choice

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

# The options that go to read_response under their own names.
_READING = (
    *("kind", "value", "time", "part", "weight", "bins", "transposed", "metric", "directed"),
    *("from_start", "drop_missing", "decimal", "date_order", "encoding"),
)
# Below this, starting worker processes costs more than they save.
_SUBJECTS_WORTH_WORKERS = 200


def main() -> None:
    try:
        app(prog_name="metricsdr")
    except InputError as error:
        _fail(error.worded(spelled))
    except OSError as error:
        _fail(f"{error.strerror}: {error.filename}." if error.filename else f"{error}.")
    except MemoryError:
        _fail("The memory ran out. Use fewer subjects, or a machine with more.")


def _fail(message: str) -> None:
    show(f"Error: {message}", sys.stderr)
    sys.exit(1)


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"metricsdr {__version__}")
        raise typer.Exit


@app.callback()
def metricsdr(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the predictors that explain distributions, networks, curves and other objects."""


@app.command()
def demo(out: opt.OutFolder = "demo-output") -> None:
    """Analyse how New York's weather shapes each day's distribution of flight delays."""
    from metricsdr.datasets import flights

    folder = _report_folder(out, [])
    X, Y = flights()
    title = "Weather and departure delays at New York's airports, 2013"
    _report(X, Y, folder, title=title, n_jobs=_workers(None, None, len(Y)))


@app.command()
def analyze(
    context: typer.Context,
    predictors: opt.Predictors,
    response: opt.Response,
    kind: opt.Kind,
    id: opt.Id,
    out: opt.OutFolder,
    metric: opt.Metric = None,
    method: opt.Method = "auto",
    dims: opt.Dims = "auto",
    columns: opt.Columns = None,
    categorical: opt.Categorical = None,
    numeric: opt.Numeric = None,
    adjust: opt.Adjust = None,
    groups: opt.Groups = None,
    drop_unmatched: opt.DropUnmatched = False,
    value: opt.Value = None,
    time: opt.Time = None,
    from_start: opt.FromStart = False,
    part: opt.Part = None,
    weight: opt.Weight = None,
    bins: opt.Bins = None,
    edges: opt.Edges = None,
    directed: opt.Directed = None,
    transposed: opt.Transposed = None,
    response_id: opt.ResponseId = None,
    exclude: opt.Exclude = None,
    token: opt.Token = None,
    drop_missing: opt.DropMissing = False,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    encoding: opt.Encoding = None,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Fit, test and diagnose your own files, and write a report."""
    from metricsdr.io.study import read_study
    from metricsdr.reduction.methods import METHODS

    require_choice("--method", method.lower(), METHODS)
    if dims != "auto" and not (dims.isdecimal() and int(dims) > 0):
        raise InputError(f"--dims is {dims!r}; give a whole number of at least 1, or auto.")
    folder = _report_folder(out, [predictors, response])
    study = read_study(
        predictors,
        response,
        str(id),
        _reading(context.params),
        response_id=response_id,
        columns=_names(columns) or None,
        categorical=_names(categorical),
        numeric=_names(numeric),
        groups=groups,
        adjust=_names(adjust),
        drop_unmatched=drop_unmatched,
    )
    with _workplace(scheduler):
        _report(
            study.X,
            study.Y,
            folder,
            method=method,
            dims=None if dims == "auto" else int(dims),
            groups=study.groups,
            confounders=study.confounders or None,
            left_out=study.left_out,
            notes=study.notes,
            settings=_settings(context.params),
            title=f"Analysis of {Path(response).absolute().name}",
            random_state=seed,
            n_jobs=_workers(jobs, scheduler, len(study.Y)),
        )


@app.command()
def distances(
    context: typer.Context,
    response: opt.Response,
    kind: opt.Kind,
    out: opt.OutFile,
    id: opt.Id = None,
    metric: opt.Metric = None,
    value: opt.Value = None,
    time: opt.Time = None,
    from_start: opt.FromStart = False,
    part: opt.Part = None,
    weight: opt.Weight = None,
    bins: opt.Bins = None,
    edges: opt.Edges = None,
    directed: opt.Directed = None,
    transposed: opt.Transposed = None,
    exclude: opt.Exclude = None,
    token: opt.Token = None,
    drop_missing: opt.DropMissing = False,
    decimal: opt.Decimal = None,
    date_order: opt.DateOrder = None,
    encoding: opt.Encoding = None,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Save the distance matrix, for analyze --kind distances. Run it again to resume."""
    from metricsdr.io.responses import read_response
    from metricsdr.io.source import locate
    from metricsdr.report.distances import save_distances

    path = Path(out).expanduser()
    require_writable([path], [locate(response)[0]])
    Y = read_response(response, id=id, **_reading(context.params))
    with _workplace(scheduler):
        resumed = save_distances(Y, path, _workers(jobs, scheduler))
    for note in Y.notes:
        show(note)
    if resumed:
        show(f"Resumed an interrupted run, which had computed {resumed:.0%}.")
    show(f"Wrote the {Y.metric.name} distances of {len(Y):,} subjects to {path}")


@app.command()
def reproduce(
    table: opt.Table = None,
    repeats: opt.Repeats = 100,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Run the papers' simulations, and print our results beside theirs."""
    from metricsdr.simulation import tables

    with _workplace(scheduler):
        results = tables.reproduce(table, repeats, -1 if jobs is None else jobs, seed)
    for title, result in results.items():
        cells = result.to_string(index=False, float_format="{:.3f}".format, na_rep="")
        show(f"{title}\n\n{cells}\n")


def _names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


def _reading(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of read_response."""
    tokens = {}
    for token in given["token"] or ():
        text, _, meaning = token.rpartition("=")
        if not text.strip() or not meaning.strip():
            raise InputError(f"--token is {token!r}; write TEXT=MEANING, as in suppressed=5.")
        tokens[text] = meaning
    return {name: given[name] for name in _READING if given[name] is not None} | {
        "kind": given["kind"].lower(),
        "tokens": tokens,
        "edges": _names(given["edges"]),
        "exclude": _names(given["exclude"]),
    }


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options for the report. It gets passed on, so it names no folder or address."""
    files = {name: Path(given[name]).absolute().name for name in ("predictors", "response")}
    unstated = {*files, "out", "jobs", "scheduler", "method", "dims", "seed"}
    return files | {
        "--" + name.replace("_", "-"): " ".join(option) if name == "token" else option
        for name, option in given.items()
        if name not in unstated and (option or (name, option) == ("directed", False))
    }


def _workplace(scheduler: str | None) -> AbstractContextManager[None]:
    from metricsdr.core.cluster import on_cluster

    return nullcontext() if scheduler is None else on_cluster(scheduler)


def _workers(jobs: int | None, scheduler: str | None, n_subjects: int = 0) -> int | None:
    worth_it = scheduler is not None or n_subjects >= _SUBJECTS_WORTH_WORKERS
    return -1 if jobs is None and worth_it else jobs


def _report_folder(out: str, inputs: list[str]) -> Path:
    from metricsdr.io.source import locate
    from metricsdr.report import OUTPUT_FILES

    folder = Path(out).expanduser()
    require_writable([folder / name for name in OUTPUT_FILES], [locate(name)[0] for name in inputs])
    return folder


def _report(X: Any, Y: Any, folder: Path, **options: Any) -> None:
    from metricsdr.report import analysis

    result = analysis.analyze(X, Y, **options)
    page = result.save(folder)
    show(f"{result.text().rstrip()}\n\nThe report is in {page}")
