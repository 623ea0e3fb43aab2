"""`slim.queues`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stillflow.api.queues.coordinator import Coordinator
from stillflow.api.queues.runners import start_queue_runners

_running = threading.Lock()


class NestedQueueRunnerError(Exception):
    pass


@contextmanager
def QueueRunners(session: Any) -> Iterator[None]:
    """Runs the queue runners' threads for the length of the block."""
    if not _running.acquire(blocking=False):
        raise NestedQueueRunnerError("QueueRunners cannot be nested")
    coordinator, threads = Coordinator(), []
    try:
        threads = start_queue_runners(session, coordinator)
        yield
    finally:
        _running.release()
        coordinator.request_stop()
        coordinator.join(threads)
