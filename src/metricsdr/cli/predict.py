"""The command that applies a saved model to new subjects."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import option
from metricsdr.cli.messages import show, spelled
from metricsdr.cli.outputs import output_folder
from metricsdr.cli.study import Columns
from metricsdr.core.errors import InputError, Option, listing
from metricsdr.core.progress import status

_USUAL_LEVEL = 0.9


def predict(
    model: Annotated[str, typer.Argument(help="A saved model, as analyze --save-model writes.")],
    id: opt.Id,
    out: opt.OutFolder,
    reading: opt.Reading,
    predictors: Annotated[
        str | None,
        typer.Argument(help="A table with a row for each subject, if the model has one."),
    ] = None,
    object: Annotated[
        opt.Texts, option("--object", "NAME=KIND:FILE", "Objects that the model takes. Repeatable.")
    ] = None,
    level: Annotated[
        float | None, option("--level", "SHARE", f"What regions contain; else {_USUAL_LEVEL}.")
    ] = None,
    times: Annotated[
        opt.Text, option("--times", "A,B", "For a survival model, by when to give the risk.")
    ] = None,
    join: opt.Join = None,
) -> None:
    """Predict new subjects' objects with regions, or their classes or risks, from a saved model."""
    with status("Predicting"):
        from metricsdr.io.predictions import PREDICTION_FILES, read_new_subjects
        from metricsdr.regression.loading import load

        columns = Columns(object=object, join=join)
        inputs = [model, *filter(None, [predictors]), *columns.files()]
        folder = output_folder(out, PREDICTION_FILES, inputs)
        fitted, objects = load(Path(model).expanduser()), columns.objects()
        _require_inputs(fitted, predictors is not None, bool(join), list(objects))
        X, left_out, notes = read_new_subjects(
            predictors, str(id), fitted.coding_, join or (), objects, **reading.keywords()
        )
        write = _writer(fitted, level, times)
        with warnings.catch_warnings(record=True) as cautions:
            warnings.simplefilter("always", UserWarning)
            written = write(fitted, X[list(getattr(fitted, "feature_names_in_", X))], folder)
    said = (str(it.message) for it in cautions if it.category is UserWarning)
    for line in (*notes, *dict.fromkeys(said)):
        show(line)
    if left_out:
        show(f"Left out: {listing((f'{id} ({why})' for id, why in left_out.items()), 100)}.")
    show(written)


def _require_inputs(fitted: Any, has_table: bool, joined: bool, objects: list[str]) -> None:
    wanted, columns = list(getattr(fitted, "parts_", ())), fitted.coding_.columns
    if sorted(objects) != sorted(wanted):
        examples = [f"{name}=KIND:FILE" for name in wanted]
        remedy = ("Give ", Option("object", examples[0])) if wanted else ("Drop ", Option("object"))
        raise InputError(f"The model's objects are {listing(wanted) or 'none'}. ", *remedy, ".")
    if columns and not has_table:
        raise InputError(f"The model takes the columns {listing(columns)}. Give a table of them.")
    if not columns and (has_table or joined):
        raise InputError("The model takes only objects. Give no table.")


def _writer(fitted: Any, level: float | None, times: opt.Text) -> Callable[[Any, Any, Path], str]:
    has_times, has_regions = hasattr(fitted, "predict_risk"), hasattr(fitted, "predict_region")
    if level is not None and not has_regions:
        raise InputError("This model gives no regions. Drop ", Option("level"), ".")
    if times is not None and not has_times:
        raise InputError("This is no model of survival times. Drop ", Option("times"), ".")
    if has_regions:
        return partial(_regions, level=_USUAL_LEVEL if level is None else level)
    return partial(_risks, times=times) if has_times else _classes


def _risks(fitted: Any, X: Any, folder: Path, times: opt.Text) -> str:
    import pandas as pd

    from metricsdr.io.predictions import PREDICTION_FILES, save_chances

    # By default the middle of the events, to two digits, within the span that the model knows.
    middle = min(float(f"{fitted.times_[(len(fitted.times_) - 1) // 2]:.2g}"), fitted.times_[-1])
    try:
        wanted = [middle] if times is None else list(dict.fromkeys(map(float, times.split(","))))
    except ValueError as error:
        raise InputError(Option("times", times), " must be numbers, such as 12,60.") from error
    names = [f"risk by {time:.12g}" for time in wanted]
    table = pd.DataFrame(fitted.predict_risk(X, wanted), X.index, names)
    table.insert(0, "hazard ratio", fitted.predict(X))
    save_chances(table, outside := fitted.outside(X), folder)
    return (
        f"Wrote the hazard ratio of {len(X):,} subjects against a typical one, and their "
        f"{listing(names)}, to {folder / PREDICTION_FILES[0]}. It marks the {outside.sum():,} far "
        f"outside the training data. --times takes any times up to {fitted.times_[-1]:g}."
    )


def _classes(fitted: Any, X: Any, folder: Path) -> str:
    import pandas as pd

    from metricsdr.io.predictions import PREDICTION_FILES, save_chances

    chances = pd.DataFrame(fitted.predict_proba(X), X.index, fitted.classes_)
    table = chances.add_prefix("probability of ")
    table.insert(0, "class", chances.idxmax(axis=1))
    save_chances(table, outside := fitted.outside(X), folder)
    return (
        f"Wrote the likeliest class of {len(X):,} subjects, and each class's probability, to "
        f"{folder / PREDICTION_FILES[0]}. It marks the {outside.sum():,} far outside the training "
        "data. The probabilities hold where the classes are as common as in those data."
    )


def _regions(fitted: Any, X: Any, folder: Path, level: float) -> str:
    from metricsdr.io.predictions import PREDICTION_FILES, save_predictions

    region = fitted.predict_region(X, level)
    options = save_predictions(region, folder)
    return (
        f"Wrote the {region.centre.noun} of {len(X):,} subjects to {folder / PREDICTION_FILES[0]}, "
        f"which {' '.join(map(spelled, options))} reads.\n{PREDICTION_FILES[1]} has the radius of "
        f"each {100 * region.level:g}% region in the metric {region.centre.metric.name}, and marks "
        f"the {region.outside.sum():,} far outside the training data. On held-out subjects the "
        f"model predicted {max(fitted.held_out_score_, 0):.0%} of the variation."
    ) + f"\nThe values are {region.centre.value_label}." * (region.centre.scale != "{}")
