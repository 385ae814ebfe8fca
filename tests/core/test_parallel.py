import multiprocessing
import operator
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import LocalCluster, get_worker
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from threadpoolctl import threadpool_info, threadpool_limits

import metricsdr as ms
from metricsdr.core.cluster import on_cluster
from metricsdr.core.jobs import job_map
from metricsdr.core.threads import thread_map
from metricsdr.simulation.tables import reproduce
from tests.examples import example


def loadings(_=None):
    return ms.SurrogateSIR(n_projections=200).fit(*example("samples", n=700)).components_


def blas_threads(*_):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_from_threads_and_forks():
    with threadpool_limits(2):
        expected = loadings()
        with ThreadPoolExecutor(4) as threads, multiprocessing.get_context("fork").Pool(2) as forks:
            results = [*threads.map(loadings, range(8)), *forks.map_async(loadings, [0, 1]).get(60)]
        assert blas_threads() == {2}
    assert_allclose(results, [expected] * 10, rtol=1e-10)


def test_blas_is_not_oversubscribed():
    with threadpool_limits(2):
        assert list(thread_map(blas_threads, range(2))) == [{1}, {1}]
        assert list(job_map(blas_threads, None, [0], n_jobs=1, description="")) == [{1}]


def test_workers_give_the_same_costly_distances():
    def fresh():
        return example("covariances", n=150)[1].with_metric("bures")

    assert_array_equal(fresh().distances(n_jobs=2), fresh().distances())


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        cluster.wait_for_workers(2)
        yield cluster.scheduler_address


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_backend_that_cannot_stream_results():
    with parallel_config(backend="multiprocessing"):
        assert list(job_map(operator.mul, 2, range(5), n_jobs=2, description="")) == [0, 2, 4, 6, 8]


def test_a_cluster_of_one_thread_does_the_work():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        on_cluster(cluster.scheduler_address),
    ):
        (worker,) = set(job_map(lambda *_: os.getpid(), None, range(3), n_jobs=-1, description=""))
    assert worker != os.getpid()


def everything():
    X, Y = example("covariances", n=100)
    (table,) = reproduce(1, repeats=2).values()
    return Y.with_metric("bures").distances(), ms.stability(ms.WIRE(), X, Y).values, table


def test_a_cluster_gives_the_local_screen(scheduler):
    X, Y = example("samples", n=100)
    with on_cluster(scheduler):
        table = ms.screen(X, Y).table()
    assert_frame_equal(table, ms.screen(X, Y).table())


def test_a_cluster_gives_the_local_results(scheduler):
    with on_cluster(scheduler):
        distances, stability, table = everything()
    local = everything()
    assert_array_equal(distances, local[0])
    assert_array_equal(stability, local[1])
    assert_frame_equal(table, local[2], check_exact=True)


def test_each_worker_receives_the_data_once(scheduler, tmp_path):
    class Data:
        def __init__(self):
            self.log = tmp_path / "arrivals"

        def __setstate__(self, state):
            self.__dict__.update(state)
            with self.log.open("a") as file:
                print(os.getpid(), file=file)

    def worker(data, task):
        time.sleep(0.03)
        return get_worker() and os.getpid()

    with on_cluster(scheduler):
        workers = set(job_map(worker, Data(), range(64), n_jobs=None, description=""))
    assert sorted(map(int, (tmp_path / "arrivals").read_text().split())) == sorted(workers)


def test_a_killed_worker_changes_nothing(scheduler, tmp_path):
    marker, points = tmp_path / "killed", np.random.default_rng(0).normal(size=200)

    def dies_once(a, b):
        if a == points[150] and not marker.exists():
            get_worker()  # raises anywhere but in one of this test's workers
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(a - b)

    with on_cluster(scheduler):
        distances = ms.Objects(points, metric=dies_once).distances()
    assert marker.exists()
    assert_array_equal(distances, abs(points[:, None] - points))
