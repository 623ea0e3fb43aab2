"""A parameter server and two workers, each a process."""

import json
import signal

import pytest

from tests.distributed.jobs import PROGRAMS, errors_of, free_addresses, processes, report, two_hosts

JOB = PROGRAMS / "ps_job.py"


def check_reports(folder):
    for index in range(2):
        assert report(folder / f"worker{index}.json") == {
            "asynchronous": {"dense": [-80], "table": [-40, -40, 0, -80], "step": 80},
            "synchronous": {"weight": pytest.approx(2 - 2 * 0.9**10), "table": pytest.approx([0, 0, -1]), "step": 10},
        }


def test_training_and_then_a_killed_worker(tmp_path):
    server, *addresses = free_addresses(3)
    cluster = json.dumps({"ps": [server], "worker": addresses})
    with processes() as start:
        start(JOB, cluster, "ps", 0, tmp_path, STILLFLOW_CLUSTER_TIMEOUT="2")
        chief, other = (start(JOB, cluster, "worker", index, tmp_path, "die") for index in range(2))
        assert "/job:worker/task:1 died, and this op has since waited for 2 s" in errors_of(chief, 1)
        errors_of(other, -signal.SIGKILL)
    check_reports(tmp_path)


def test_two_hosts(tmp_path):
    with two_hosts() as [(here, inside_here), (there, inside_there)], processes() as start:
        cluster = json.dumps({"ps": [f"{here}:2222"], "worker": [f"{there}:2223", f"{here}:2224"]})
        start(JOB, cluster, "ps", 0, tmp_path, inside=inside_here)
        chief = start(JOB, cluster, "worker", 0, tmp_path, inside=inside_there)
        errors_of(start(JOB, cluster, "worker", 1, tmp_path, inside=inside_here))
        errors_of(chief)
    check_reports(tmp_path)
