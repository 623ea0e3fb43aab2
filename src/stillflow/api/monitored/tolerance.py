"""0.12's `FailureTolerator`, for loops that try again."""

import contextlib
import time
from collections.abc import Iterable, Iterator

from stillflow.api.platform import logs
from stillflow.graph.errors import AbortedError


class FailureTolerator:
    def __init__(
        self,
        limit: int = 5,
        init_delay: float = 5.0,
        backoff_factor: float = 2.0,
        forgive_after_seconds: float = 6000,
        handled_exceptions: Iterable[type[BaseException]] | None = None,
    ) -> None:
        self.limit, self.delay, self.backoff = limit, init_delay, backoff_factor
        self.forgive_after = forgive_after_seconds
        self.handled = (AbortedError,) if handled_exceptions is None else tuple(handled_exceptions)
        self._failures: list[float] = []
        self._waited = 0.0

    def _working_time(self) -> float:
        return time.time() - self._waited

    def _recent_failures(self) -> int:
        self._failures = [moment for moment in self._failures if self._working_time() - moment <= self.forgive_after]
        return len(self._failures)

    @contextlib.contextmanager
    def forgive(self) -> Iterator[None]:
        """Swallows a handled error until there have been `limit` of them, and waits longer after each."""
        if count := self._recent_failures():
            delay = self.delay * self.backoff ** (count - 1)
            time.sleep(delay)
            self._waited += delay
        try:
            yield
        except self.handled as error:
            self._failures.append(self._working_time())
            if self._recent_failures() >= self.limit:
                raise
            logs.warning("Forgiving an exception: %r", error)
