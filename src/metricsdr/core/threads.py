"""Threads for compiled kernels.

They follow BLAS's thread count, so OMP_NUM_THREADS, threadpoolctl and joblib's limits on its
workers govern both, and BLAS runs on one thread while they work.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS before the controller looks for it)
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_limiting = threading.Lock()
_owner = threading.local()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and give the number of threads that the caller may use instead.

    Among many small products, BLAS's own threads cost more than they save.
    """
    # The limit is process-wide, so one thread owns it. The others never wait, not even after a
    # fork: they run serially.
    if not _limiting.acquire(blocking=False):
        yield getattr(_owner, "n_threads", 1)
        return
    try:
        counts = [library.num_threads for library in _blas().lib_controllers]
        _owner.n_threads = min(counts) if counts else cpu_count()
        with _blas().limit(limits=1):
            yield _owner.n_threads
    finally:
        _owner.n_threads = 1
        _limiting.release()


def thread_map(function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Results in the order of the tasks, with only a few held at a time."""
    if len(tasks) == 1:
        yield function(tasks[0])
        return
    with single_blas() as n_threads:
        if n_threads == 1:
            yield from map(function, tasks)
            return
        with ThreadPoolExecutor(n_threads) as pool:
            pending: deque[Future[Result]] = deque()
            for task in tasks:
                pending.append(pool.submit(function, task))
                if len(pending) > 2 * n_threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


@contextmanager
def alongside(task: Callable[[], None], concurrent: bool = True) -> Iterator[None]:
    """Run the task on another thread while the block runs; or first, if there is only one."""
    with single_blas() as n_threads:
        if n_threads == 1 or not concurrent:
            task()
            yield
            return

        def run() -> None:
            _owner.n_threads = n_threads
            task()

        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(run)
            yield
            running.result()


def thread_each(function: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    deque(thread_map(function, tasks), maxlen=0)
