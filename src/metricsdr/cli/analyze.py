"""The commands that write a report: analyze and demo."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import option
from metricsdr.cli.messages import show, spelled
from metricsdr.cli.outputs import output_folder, require_writable
from metricsdr.cli.study import Columns, Model, Names
from metricsdr.core.errors import InputError, Option
from metricsdr.core.progress import status

_SUBJECTS_WORTH_WORKERS = 200


def demo(out: opt.OutFolder = "demo-output") -> None:
    """Analyse how New York's weather shapes each day's distribution of flight delays."""
    with status("The flights"):
        from metricsdr.datasets import flights
        from metricsdr.io.results import OUTPUT_FILES

        folder = output_folder(out, OUTPUT_FILES, [])
        X, Y = flights()
    title = "Weather and departure delays at New York's airports, 2013"
    _report(X, Y, folder, title=title)


def analyze(
    predictors: opt.Predictors,
    response: opt.Response,
    id: opt.Id,
    out: opt.OutFolder,
    columns: Columns,
    layout: opt.Layout,
    reading: opt.Reading,
    model: Model,
    names: Names,
    workers: opt.Workers,
    save_model: Annotated[
        opt.Text, option("--save-model", "FILE", "Save a model for metricsdr predict.")
    ] = None,
    groups_are_sites: Annotated[
        bool, option("--groups-are-sites", None, "In that model, each row is another person.")
    ] = False,
) -> None:
    """Fit, test and diagnose your own files, and write a report."""
    with status("Reading"):
        from metricsdr.inference.left_out import left_out_pvalue
        from metricsdr.io.nodes import read_positions
        from metricsdr.io.results import OUTPUT_FILES
        from metricsdr.io.study import read_study

        keywords = model.keywords()
        inputs = [predictors, response, *columns.files(), *layout.inputs()]
        folder = output_folder(out, OUTPUT_FILES, inputs)
        options = layout.keywords() | reading.keywords()
        if options["kind"] == "network" and (placed := options.pop("positions")):
            # They are matched to the nodes once those have their names.
            keywords["positions"] = read_positions(placed, reading.encoding, reading.decimal)
        study = read_study(
            predictors,
            response,
            str(id),
            options,
            used=names.reading(),
            formula=model.formula,
            **columns.keywords(),
        )
        keywords |= {"title": f"Analysis of {_name(response)}"}
        keywords |= names.keywords(study.Y, reading.encoding)
        keywords |= study.about | ({"dates": False} if columns.independent else {})
        if columns.impute:
            keywords["missing"] = "impute"
        elif study.with_incomplete:
            Y, lacking, ties = study.with_incomplete
            ties = ties | ({"dates": False} if columns.independent else {})
            Y = Y.without_sizes() if model.no_rarefying else Y
            keywords["left_out_pvalue"] = left_out_pvalue(
                Y, lacking, random_state=model.seed, **ties
            )
        if model_file := Path(save_model).expanduser() if save_model else None:
            require_writable(
                [model_file], inputs, "save_model", [folder / it for it in OUTPUT_FILES]
            )
            _require_savable(study, model.formula, groups_are_sites)
        elif groups_are_sites:
            raise InputError(Option("groups_are_sites"), " is for ", Option("save_model"), ".")
    given = {
        "id": id,
        **vars(layout),
        **vars(columns),
        **vars(reading),
        **vars(names),
        **{name: it for name, it in vars(model).items() if it != getattr(Model, name)},
    }
    with workers.workplace():
        result = _report(
            study.X,
            study.Y.without_sizes() if model.no_rarefying else study.Y,
            folder,
            **keywords,
            confounders=study.confounders or None,
            left_out=study.left_out,
            notes=study.notes,
            settings=_settings(_name(predictors), _name(response), given),
            n_jobs=workers.n_jobs(_is_long(study.Y, model.method)),
        )
        if model_file:
            model_file.parent.mkdir(parents=True, exist_ok=True)
            result.save_model(model_file, groups_are_sites=groups_are_sites)
            show(f"The model is in {model_file}")


def _is_long(Y: Any, method: str) -> bool:
    """Whether the distances go pair by pair, or the intervals need hundreds of whole fits."""
    refits = method.lower() not in ("auto", "metric-sdr")
    return len(Y) >= _SUBJECTS_WORTH_WORKERS and (Y.metric.slow or refits)


def _require_savable(read: Any, formula: opt.Text, groups_are_sites: bool) -> None:
    from metricsdr.model.declaring import declared_study
    from metricsdr.regression.saved import require_savable
    from metricsdr.spaces.outcomes import Events, as_labels

    if isinstance(as_labels(read.Y) or read.Y, Events):
        if {"sample_weight", "strata"} & set(read.about):
            raise InputError("A saved model cannot allow for a survey's weights and strata.")
        return None  # such a model's disclosure is known only once it is fitted
    ties = {it: read.about.get(it) for it in ("groups", "sample_weight")} | {"dates": False}
    study, _ = declared_study(read.X, read.Y.without_sizes(), formula, missing="impute", **ties)
    return require_savable(study.complete_cases, groups_are_sites)


def _name(path: str) -> str:
    return Path(path).absolute().name


def _settings(predictors: str, response: str, given: dict[str, Any]) -> dict[str, Any]:
    """The command, whole and by option. A report gets passed on, so it names no folder."""
    objects = Columns(object=given["object"]).objects().items()
    files = "tree", "positions", "adjacency", "nodes", "blocks"
    given = given | {
        **{it: given[it] and _name(given[it]) for it in files},
        "join": list(map(_name, given["join"] or ())),
        "object": [f"{name}={replace(it, path=_name(it.path))}" for name, it in objects],
    }
    typed = {
        name: it
        for name, it in given.items()
        if it or (name, it) in (("directed", False), ("id", ""), ("response_id", ""))
    }
    options = (
        spelled(Option(name, word))
        for name, it in typed.items()
        for word in (it if isinstance(it, list) else [it])
    )
    command = " ".join([shlex.join(["metricsdr", "analyze", predictors, response]), *options])
    return {"command": command, "predictors": predictors, "response": response} | {
        "--" + name.replace("_", "-"): " ".join(it) if isinstance(it, list) else it
        for name, it in typed.items()
    }


def _report(X: Any, Y: Any, folder: Path, **options: Any) -> Any:
    with status("Starting"):
        from metricsdr import analysis

    result = analysis.analyze(X, Y, spell=spelled, **options)
    page = result.save(folder)
    show(f"{result.text().rstrip()}\n\nThe report is in {page}")
    return result
