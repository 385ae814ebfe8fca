"""Jobs on a Dask cluster, through joblib's backend."""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config
from joblib.parallel import get_active_backend

from metricsdr.core.errors import InputError, import_extra


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Within this, resamples, simulations and costly distances run on the scheduler's workers."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints."
        ) from error
    with client, parallel_config(backend="dask"):
        yield


def sent_once(data: Any) -> Any:
    """On a cluster, a handle to the data, which each worker fetches once. Otherwise the data."""
    client = getattr(get_active_backend()[0], "client", None)
    if client is None:
        return data
    import cloudpickle

    # Scattered data dies with its worker. The result of a task is made again by the scheduler.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, cloudpickle.dumps(data), pure=False)
