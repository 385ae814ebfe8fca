"""Independent jobs on joblib's workers: processes by default, or a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from metricsdr.core.arrays import spans
from metricsdr.core.cluster import sent_once
from metricsdr.core.errors import InputError, Option
from metricsdr.core.progress import progress
from metricsdr.core.threads import Result, Task, single_blas

_BATCHES_A_WORKER = 16


def job_map(
    function: Callable[[Any, Task], Result],
    shared: Any,
    tasks: Sequence[Task],
    *,
    n_jobs: int | None,
    description: str,
) -> Iterator[Result]:
    """`function(shared, task)` for each task, in order, whatever the number of workers.

    Large data belongs in `shared`, which a cluster receives once.
    """
    if n_jobs == 0:
        raise InputError(Option("n_jobs"), " is 0; give a number of workers, or -1 for all cores.")
    n_workers = effective_n_jobs(n_jobs)
    size = len(tasks) // (n_workers * _BATCHES_A_WORKER)
    if n_workers > 1:  # with one, joblib runs the jobs here, whatever the backend
        shared = sent_once(shared)
    # Dask drops a worker's copy of the data unless it can see jobs that still need it.
    batches = Parallel(n_jobs, return_as="generator", batch_size=1, pre_dispatch="all")(
        delayed(_run_batch)(function, shared, list(tasks[span])) for span in spans(len(tasks), size)
    )
    return progress(chain.from_iterable(batches), len(tasks), description)


def _run_batch(
    function: Callable[[Any, Task], Result], shared: Any, tasks: Sequence[Task]
) -> list[Result]:
    # One BLAS thread everywhere: rounding then cannot depend on the number of workers.
    with single_blas(), parallel_config(backend="sequential"):
        return [function(shared, task) for task in tasks]
