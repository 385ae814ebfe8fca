"""Jobs on a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config

from metricsdr.core.errors import InputError, import_extra

_SECONDS_TO_WAIT = 10


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this, resamples, simulations and costly distances run on the scheduler's workers."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_WAIT)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address} has no workers. Start one with `dask worker`."
            ) from error
        yield


def cluster_map(
    client: Any, function: Callable[[Any, Any], Any], shared: Any, tasks: Sequence[Any]
) -> Iterator[Any]:
    """`function(shared, task)` for each task, in order. Each worker fetches `shared` once."""
    import cloudpickle

    # Scattered data dies with its worker. The result of a task is made again by the scheduler.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        handle = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
    waiting = deque(client.submit(function, handle, task, pure=False) for task in tasks)
    while waiting:
        yield waiting.popleft().result()
