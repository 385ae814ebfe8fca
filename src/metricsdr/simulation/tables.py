"""The papers' simulation tables, computed afresh beside the printed values."""

import warnings
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from metricsdr.core.errors import InputError, require_count
from metricsdr.core.jobs import job_map
from metricsdr.inference.questions import cooks_distance
from metricsdr.influence.comparison import without_influential
from metricsdr.reduction.methods import named_estimator
from metricsdr.reduction.subspaces import subspace_distance
from metricsdr.simulation.designs import DESIGNS, Simulated, simulate
from metricsdr.spaces.base import Response

_TABLES = {1: "euclidean", 2: "distribution", 3: "network", 4: "functional"}
_SLIDES_TABLE = 5
_CELL = ["design", "n", "p"]

# Δ with all subjects and without the influential ones, each from one sample.
_SLIDES = pd.DataFrame(
    [
        ("slides-euclidean", 100, 5, "euclidean", "sa-ols", 0.6125, 0.5428),
        ("slides-distribution", 100, 5, "w1", "kf-ols", 0.2995, 0.0529),
        ("slides-distribution", 100, 5, "w1", "sa-ols", 0.3382, 0.0909),
        ("slides-network", 100, 5, "degree", "sa-ols", 0.1680, 0.1146),
        ("slides-network", 100, 5, "diffusion", "sa-ols", 0.1228, 0.0908),
        ("slides-functional", 100, 5, "fourier", "sa-ols", 0.2047, 0.0812),
    ],
    columns=[*_CELL, "metric", "method", "printed", "printed_without"],
)


def printed_cells() -> pd.DataFrame:
    """The mean Δ of each cell of Tables 1-4 in Soale & Dong (2024)."""
    with files(__package__).joinpath("paper_tables.csv").open() as file:
        return pd.read_csv(file).rename(columns={"mean_delta": "printed"})


def reproduce(
    table: int | None = None, repeats: int = 100, n_jobs: int | None = None, random_state: int = 0
) -> dict[str, pd.DataFrame]:
    """Tables 1-4 of the paper and, as table 5, the slides' comparison. None gives all five."""
    if table not in (None, *_TABLES, _SLIDES_TABLE):
        raise InputError(f"The table is {table!r}; choose 1 to 4, or 5 for the slides.")
    run = (require_count("repeats", repeats), n_jobs, require_count("The seed", random_state, 0))
    printed, results = printed_cells(), {}
    for number, kind in _TABLES.items():
        if table in (None, number):
            cells = printed[printed["design"].str.startswith(kind)]
            title = f"Table {number}: mean Δ over {repeats} simulated samples, {kind} responses"
            results[title] = _averaged(cells, _delta, ["ours"], *run)
    if table in (None, _SLIDES_TABLE):
        title = f"Slides: mean Δ over {repeats} simulated samples, with and without the flagged"
        results[title] = _averaged(
            _SLIDES, _deltas_with_and_without, ["ours", "ours_without"], *run
        )
    return results


def _averaged(
    cells: pd.DataFrame, measure: Any, names: list[str], repeats: int, n_jobs: int | None, seed: int
) -> pd.DataFrame:
    """The cells with the mean of each measurement, and its standard error."""
    groups = [group for _, group in cells.groupby(_CELL, sort=False)]
    shared = measure, [list(group.itertuples(index=False, name=None)) for group in groups], seed
    results = job_map(_one_repeat, shared, range(repeats), n_jobs=n_jobs, description="Simulating")
    deltas, table = np.array(list(results)), pd.concat(groups, ignore_index=True)
    for name, values in zip(names, deltas.transpose(2, 0, 1), strict=True):
        table[name] = values.mean(axis=0)
        table[f"{name}_se"] = pd.DataFrame(values).sem()
    return table


def _one_repeat(shared: tuple[Any, list[list[tuple]], int], repeat: int) -> list[list[float]]:
    measure, groups, seed = shared
    results = []
    for group in groups:
        design, n, p = group[0][:3]
        sample = simulate(design, n, p, [seed, list(DESIGNS).index(design), n, p, repeat])
        metrics = {cell[3] for cell in group}
        responses = {metric: _under(metric, sample.Y).stored() for metric in metrics}
        results += [measure(sample, responses[cell[3]], cell[4]) for cell in group]
    return results


def _under(metric: str, response: Response) -> Response:
    """A design's own diffusion distance has its source's choice of t."""
    return response if response.metric.name.startswith(metric) else response.with_metric(metric)


def _delta(sample: Simulated, response: Response, method: str) -> list[float]:
    fit = named_estimator(method, len(sample.basis)).fit(sample.X, response)
    return [subspace_distance(fit.components_, sample.basis)]


def _deltas_with_and_without(sample: Simulated, response: Response, method: str) -> list[float]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The first axis is not stable")
        influence = cooks_distance(sample.X, response, n_axes=1)
    fits = without_influential(named_estimator(method, 1), sample.X, response, influence=influence)
    return [subspace_distance(fit.components_, sample.basis) for fit in (fits.full, fits.reduced)]
