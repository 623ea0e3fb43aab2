import runpy
import signal

import horovod.tensorflow as hvd
import numpy as np
import pytest
import tensorflow as tf

from tests.distributed.jobs import PROGRAMS, errors_of, processes, report, two_hosts

JOB = PROGRAMS / "horovod_job.py"


@pytest.fixture
def alone():
    hvd.init()
    yield
    hvd.shutdown()


@pytest.fixture
def whole_batch(alone):
    return runpy.run_path(str(JOB))["train"](None, 12)["values"]


def test_collectives_then_a_killed_worker_then_a_restart(tmp_path, whole_batch):
    with processes() as start:
        text = errors_of(start("--workers", 2, JOB, tmp_path, 12, "checks", "die"), 128 + signal.SIGKILL)
        errors_of(start("--workers", 2, JOB, tmp_path, 12))
    assert "Horovod has been shut down: worker 1 ended" in text
    for rank in range(2):
        checks = report(tmp_path / f"checks{rank}.json")
        mismatch = checks.pop("mismatch")
        assert "worker 0: allgather one" in mismatch and "worker 1: broadcast two" in mismatch
        assert checks == {
            "place": [rank, 2, rank, 2],
            "mean": [1.5, 1.5],
            "sum": 7,
            "half": [float(np.float16(1 / 3) + np.float16(2 / 3)) / 2] * 2,
            "gathered": [[1, 1], [2, 2], [2, 2]],
            "empty": [True],
            "spread": [2, 2],
            "mean_gradient": [1.5, 1.5],
            "gathered_gradient": [[[2, 2]], [[4, 4], [6, 6]]][rank],
            "spread_gradient": [2 * rank] * 2,
            "finds_its_modules": True,
            "after_mismatch": [2, 2],
        }
        result = report(tmp_path / f"result{rank}.json")
        assert result["steps"] == 7  # from the checkpoint of step 5
        np.testing.assert_allclose(result["values"], whole_batch, atol=1e-5)


def test_two_hosts(tmp_path, whole_batch):
    with two_hosts() as hosts, processes() as start:
        job = {"WORLD_SIZE": "2", "MASTER_ADDR": hosts[0][0], "MASTER_PORT": "29500"}
        workers = [start(JOB, tmp_path, 12, inside=host[1], RANK=str(rank), **job) for rank, host in enumerate(hosts)]
        for rank, worker in enumerate(workers):
            errors_of(worker)
            np.testing.assert_allclose(report(tmp_path / f"result{rank}.json")["values"], whole_batch, atol=1e-5)


def test_one_worker(alone):
    x = tf.constant([1.0, 2.0])
    assert (hvd.rank(), hvd.size(), hvd.local_rank(), hvd.local_size()) == (0, 1, 0, 1)
    assert hvd.is_initialized() and hvd.gloo_built() and not hvd.mpi_built()
    fused = tf.raw_ops.HorovodFusedAllreduce(tensors=[x, 2 * x])
    results = [hvd.allreduce(x, op=hvd.Sum), hvd.allgather(x), hvd.broadcast(x, 0), tf.gradients(fused[1], x)[0]]
    assert np.array(tf.Session().run(results)).tolist() == [[1, 2]] * 3 + [[2, 2]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="root rank is 1"):
        tf.Session().run(hvd.broadcast(x, 1))
    with pytest.raises(NotImplementedError, match="Adasum"):
        hvd.allreduce(x, op=hvd.Adasum)


@pytest.mark.parametrize(
    ("variables", "error", "text"),
    [
        ({"OMPI_COMM_WORLD_SIZE": "2"}, NotImplementedError, "mpirun"),
        ({"WORLD_SIZE": "2"}, ValueError, "rank below the world size"),
        ({"WORLD_SIZE": "2", "RANK": "1"}, ValueError, "MASTER_ADDR"),
    ],
)
def test_bad_launch(monkeypatch, variables, error, text):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(error, match=text):
        hvd.init()
    with pytest.raises(ValueError, match="has not been initialized"):
        hvd.rank()


def test_a_worker_that_never_comes(monkeypatch, tmp_path):
    variables = {"WORLD_SIZE": 2, "RANK": 0, "STILLFLOW_RENDEZVOUS": tmp_path / "f", "STILLFLOW_CLUSTER_TIMEOUT": 0.1}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    with pytest.raises(tf.errors.UnknownError, match=r"worker 1 did not call hvd.init\(\) within 0.1 s"):
        hvd.init()
