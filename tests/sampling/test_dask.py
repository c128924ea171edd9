"""Chains on a Dask cluster of two local processes."""

import os
import time

import numpy as np
import pytest
from glmm_support import quick, survey

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    # Otherwise it takes one fixed port, which two test processes cannot share.
    settings = {
        "host": "127.0.0.1",
        "scheduler_port": 0,
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_the_draws_are_the_local_ones_after_a_worker_is_killed(client):
    arguments = ("count ~ x + (1 | g) + icar(area, graph=W)", survey(), "poisson")
    control = {"n_chains": 4, "n_iter": 10_000, "thin": 10}
    expected = quick(*arguments, **control).draws
    killed = []

    class Killer(type(client.get_executor())):
        """Once every chain is submitted, kills a worker that is running one."""

        submitted = 0

        def submit(self, *task):
            future = super().submit(*task)
            self.submitted += 1
            deadline = time.monotonic() + 30
            while self.submitted == 4 and not killed and time.monotonic() < deadline:
                busy = client.run(lambda dask_worker: dask_worker.state.executing_count and os.getpid())
                killed.extend([pid for pid in busy.values() if pid][:1])
                for pid in killed:
                    os.kill(pid, 9)
            return future

    np.testing.assert_array_equal(quick(*arguments, executor=Killer(client), **control).draws, expected)
    assert len(killed) == 1


def test_one_task_for_each_response(client):
    data = survey()
    responses = np.random.default_rng(1).poisson(3, (20, len(data)))

    def fit_one(y, seed, covariates):
        import warnings

        import gibbous

        with warnings.catch_warnings(action="ignore", category=gibbous.ConvergenceWarning):
            return gibbous.glmm(
                "y ~ x + (1 | g)", covariates.assign(y=y), "poisson", seed=seed, n_iter=100
            ).coef()

    client.wait_for_workers(2)
    shared = client.scatter(data, broadcast=True)
    results = client.gather([client.submit(fit_one, y, seed, shared) for seed, y in enumerate(responses)])
    np.testing.assert_array_equal(results, [fit_one(y, seed, data) for seed, y in enumerate(responses)])
