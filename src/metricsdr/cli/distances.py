"""The command that saves a distance matrix."""

from pathlib import Path
from typing import Annotated

from metricsdr.cli import options as opt
from metricsdr.cli.declaring import names, option
from metricsdr.cli.messages import show
from metricsdr.cli.outputs import require_writable
from metricsdr.core.progress import status


def distances(
    response: opt.Response,
    out: Annotated[str, option("--out", "FILE", "The .csv or .tsv file to write.")],
    layout: opt.Layout,
    reading: opt.Reading,
    workers: opt.Workers,
    id: opt.Id = None,
    columns: Annotated[
        opt.Texts, opt.layout("--columns", "A,B", "Its measurements; * is any text.")
    ] = None,
) -> None:
    """Save the distance matrix, for analyze --kind distances. Run it again to resume."""
    with status("Reading"):
        from metricsdr.io.responses import read_response
        from metricsdr.io.saved_distances import save_distances

        path = Path(out).expanduser()
        require_writable([path], [response, *layout.inputs()])
        options = layout.keywords() | reading.keywords()
        Y = read_response(response, id=id, columns=names(columns), **options)
    with status("The matrix"), workers.workplace():
        resumed = save_distances(Y, path, workers.n_jobs())
    for note in Y.notes:
        show(note)
    if resumed:
        show(f"Resumed an interrupted run, which had computed {resumed:.0%}.")
    show(f"Wrote the {Y.metric.name} distances of {len(Y):,} subjects to {path}")
