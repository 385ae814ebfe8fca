"""The commands that write a report: analyze and demo."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import names, option
from metricsdr.cli.messages import show
from metricsdr.cli.options import Text
from metricsdr.cli.outputs import require_writable
from metricsdr.core.errors import InputError, Option, require_choice

subjects = partial(option, panel="Predictors")


@dataclass(frozen=True)
class Columns:
    """The part that each column plays."""

    columns: Annotated[Text, subjects("--columns", "A,B", "The predictors; else all.")] = None
    categorical: Annotated[Text, subjects("--categorical", "A,B", "Columns of labels.")] = None
    numeric: Annotated[Text, subjects("--numeric", "A,B", "Columns of quantities.")] = None
    adjust: Annotated[Text, subjects("--adjust", "A,B", "Confounders to hold fixed.")] = None
    groups: Annotated[
        Text, subjects("--groups", "COLUMN", "The person, where one has several rows.")
    ] = None
    join: opt.Join = None
    drop_unmatched: Annotated[
        bool, subjects("--drop-unmatched", None, "Leave out ids found in one file only.")
    ] = False
    response_id: Annotated[
        Text, opt.layout("--response-id", "COLUMN", "Its ids, if named otherwise.")
    ] = None
    response_columns: Annotated[
        Text, opt.layout("--response-columns", "A,B", "Its measurements; * is any text.")
    ] = None
    response_exclude: Annotated[
        Text, opt.layout("--response-exclude", "A,B", "Columns to ignore in this file only.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Those of read_study."""
        lists = (
            "columns",
            "categorical",
            "numeric",
            "adjust",
            "response_columns",
            "response_exclude",
        )
        return vars(self) | {it: names(vars(self)[it]) for it in lists} | {"join": self.join or ()}


@dataclass(frozen=True)
class Model:
    method: Annotated[str, option("--method", "NAME", "auto, sa-ols, kf-ols and so on.")] = "auto"
    dims: Annotated[str, option("--dims", "N", "The number of directions; else auto.")] = "auto"
    seed: opt.Seed = 0

    def keywords(self) -> dict[str, Any]:
        """Those of metricsdr.analyze."""
        from metricsdr.reduction.methods import METHODS

        require_choice("--method", self.method.lower(), METHODS)
        if self.dims != "auto" and not (self.dims.isdecimal() and int(self.dims) > 0):
            raise InputError(Option("dims"), f" is {self.dims!r}; give 1 or more, or auto.")
        dims = None if self.dims == "auto" else int(self.dims)
        return {"method": self.method, "dims": dims, "random_state": self.seed}


def demo(out: opt.OutFolder = "demo-output") -> None:
    """Analyse how New York's weather shapes each day's distribution of flight delays."""
    from metricsdr.datasets import flights

    folder = _report_folder(out, [])
    X, Y = flights()
    title = "Weather and departure delays at New York's airports, 2013"
    _report(X, Y, folder, title=title, n_jobs=opt.Workers().n_jobs(len(Y)))


def analyze(
    predictors: opt.Predictors,
    response: opt.Response,
    id: opt.Id,
    out: opt.OutFolder,
    layout: opt.Layout,
    model: Model,
    columns: Columns,
    reading: opt.Reading,
    workers: opt.Workers,
) -> None:
    """Fit, test and diagnose your own files, and write a report."""
    from metricsdr.io.study import read_study

    keywords = model.keywords()
    folder = _report_folder(out, [predictors, response, *(columns.join or ())])
    options = layout.keywords() | reading.keywords()
    study = read_study(predictors, response, str(id), options, **columns.keywords())
    given = {"id": id, **vars(layout), **vars(columns), **vars(reading)}
    with workers.workplace():
        _report(
            study.X,
            study.Y,
            folder,
            **keywords,
            **study.about,
            confounders=study.confounders or None,
            left_out=study.left_out,
            notes=study.notes,
            settings={"predictors": _name(predictors), "response": _name(response)} | _shown(given),
            title=f"Analysis of {_name(response)}",
            n_jobs=workers.n_jobs(len(study.Y)),
        )


def _name(path: str) -> str:
    return Path(path).absolute().name


def _shown(given: dict[str, Any]) -> dict[str, Any]:
    """The options for the report. It gets passed on, so it names no folder or address."""
    given = given | {"join": list(map(_name, given["join"] or ()))}
    return {
        "--" + name.replace("_", "-"): " ".join(it) if isinstance(it, list) else it
        for name, it in given.items()
        if it or (name, it) == ("directed", False)
    }


def _report_folder(out: str, inputs: list[str]) -> Path:
    from metricsdr.io.results import OUTPUT_FILES

    folder = Path(out).expanduser()
    require_writable([folder / name for name in OUTPUT_FILES], inputs)
    return folder


def _report(X: Any, Y: Any, folder: Path, **options: Any) -> None:
    from metricsdr import analysis

    result = analysis.analyze(X, Y, **options)
    page = result.save(folder)
    show(f"{result.text().rstrip()}\n\nThe report is in {page}")
