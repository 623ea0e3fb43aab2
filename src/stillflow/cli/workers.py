"""`stillflow run --workers N`: starts the workers of a Horovod program on this machine, and waits for them."""

from __future__ import annotations

import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence

from stillflow.backends.network.environment import RENDEZVOUS_VARIABLE, Place

_GRACE_SECONDS = 10  # After a failure the others have this long to end by themselves, as they do at a collective.


def run_workers(count: int, options: Sequence[str], program: Sequence[str], trace: str | None) -> int:
    """`options` are all before the program on the command line. Returns the first failure's exit status, or 0."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    itself = [sys.executable, *sys.orig_argv[1 : -len(options) - len(program)]]
    workers: list[subprocess.Popen[bytes]] = []
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="stillflow-") as folder:
        # Equal shares, since each step waits for the slowest.
        shared = {"OMP_NUM_THREADS": str(max(cores // count, 1)), **os.environ}
        shared[RENDEZVOUS_VARIABLE] = os.path.join(folder, "rendezvous")
        try:
            for rank in range(count):
                own = ["--workers=1"]  # The last of a repeated option counts.
                if trace and rank:
                    own.append("--trace={}.{rank}{}".format(*os.path.splitext(trace), rank=rank))
                command = [*itself, *options, *own, *program]
                environment = shared | Place(rank, count, rank, count).variables()
                workers.append(subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL if rank else None))
            return _first_failure(workers)
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
        except SystemExit:
            for worker in workers:
                worker.terminate()
            raise
        finally:
            _end(workers)


def _first_failure(workers: list[subprocess.Popen[bytes]]) -> int:
    ended: queue.SimpleQueue[tuple[int, int]] = queue.SimpleQueue()
    for rank in range(len(workers)):
        threading.Thread(target=lambda rank=rank: ended.put((rank, workers[rank].wait())), daemon=True).start()
    for _ in workers:
        rank, status = ended.get()
        if status:
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            print(f"stillflow: worker {rank} {how}", file=sys.stderr)
            return 128 - status if status < 0 else status
    return 0


def _end(workers: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        for worker in workers:
            worker.wait(max(deadline - time.monotonic(), 0))
    except (subprocess.TimeoutExpired, KeyboardInterrupt):
        print("stillflow: ending the workers that are left", file=sys.stderr)
    finally:
        for worker in workers:
            worker.kill()
