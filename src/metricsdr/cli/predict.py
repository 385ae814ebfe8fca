"""The command that applies a saved model to new subjects."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import option
from metricsdr.cli.messages import show, spelled
from metricsdr.cli.outputs import output_folder
from metricsdr.core.errors import listing
from metricsdr.core.progress import status


def predict(
    model: Annotated[str, typer.Argument(help="The file that analyze --save-model wrote.")],
    predictors: opt.Predictors,
    id: opt.Id,
    out: opt.OutFolder,
    reading: opt.Reading,
    level: Annotated[
        float, option("--level", "SHARE", "What the regions are to contain.", show_default=True)
    ] = 0.9,
    join: opt.Join = None,
) -> None:
    """Predict new subjects' objects, each with a region, from a saved model."""
    with status("Predicting"):
        from metricsdr.io.predictions import PREDICTION_FILES, read_new_subjects, save_predictions
        from metricsdr.regression.loading import load

        folder = output_folder(out, PREDICTION_FILES, [model, predictors, *(join or ())])
        fitted = load(Path(model).expanduser())
        X, left_out, notes = read_new_subjects(
            predictors, str(id), fitted.coding_, join or (), **reading.keywords()
        )
        with warnings.catch_warnings(record=True) as cautions:
            warnings.simplefilter("always", UserWarning)
            region = fitted.predict_region(X, level)
        options = save_predictions(region, folder)
    for line in (*notes, *(str(it.message) for it in cautions if it.category is UserWarning)):
        show(line)
    if left_out:
        show(f"Left out: {listing((f'{id} ({why})' for id, why in left_out.items()), 100)}.")
    show(
        f"Wrote the {region.centre.noun} of {len(X):,} subjects to {folder / PREDICTION_FILES[0]}, "
        f"which {' '.join(map(spelled, options))} reads.\n{PREDICTION_FILES[1]} has the radius of "
        f"each {100 * level:g}% region in the metric {region.centre.metric.name}, and marks the "
        f"{region.outside.sum():,} far outside the training data. On held-out subjects the "
        f"model predicted {max(fitted.held_out_score_, 0):.0%} of the variation."
    )
    if region.centre.scale != "{}":
        show(f"The values are {region.centre.value_label}.")
