"""`tf.test.Benchmark`, the base of the timing classes that test files keep beside their tests."""

from __future__ import annotations

import statistics
import time
from collections.abc import Mapping
from typing import Any

from stillflow.formats import messages


def benchmark_config() -> Any:
    config = messages.ConfigProto()
    options = config.graph_options.rewrite_options
    options.dependency_optimization = options.OFF
    return config


class Benchmark:
    def report_benchmark(
        self,
        iters: int | None = None,
        cpu_time: float | None = None,
        wall_time: float | None = None,
        throughput: float | None = None,
        extras: Mapping[str, Any] | None = None,
        name: str | None = None,
        metrics: Any = None,
    ) -> None:
        """Prints the figures that are given."""
        figures = {"iters": iters, "cpu_time": cpu_time, "wall_time": wall_time, "throughput": throughput}
        given = {**figures, **(extras or {}), "metrics": metrics}
        text = ", ".join(f"{key}: {value}" for key, value in given.items() if value is not None)
        print(f"Benchmark [{type(self).__name__}{f'.{name}' if name else ''}] {text}")

    def run_op_benchmark(
        self,
        sess: Any,
        op_or_tensor: Any,
        feed_dict: Any = None,
        burn_iters: int = 2,
        min_iters: int = 10,
        store_trace: bool = False,
        store_memory_usage: bool = True,
        name: str | None = None,
        extras: Mapping[str, Any] | None = None,
        mbs: float = 0,
    ) -> dict[str, Any]:
        """Reports and returns the median time of a run. The report holds no trace and no memory figures."""
        seconds = []
        for _ in range(burn_iters + min_iters):
            start = time.perf_counter()
            sess.run(op_or_tensor, feed_dict)
            seconds.append(time.perf_counter() - start)
        median = statistics.median(seconds[burn_iters:])
        figures: dict[str, Any] = {"iters": min_iters, "wall_time": median, "throughput": mbs / median}
        figures |= {"extras": dict(extras or {}), "name": name}
        self.report_benchmark(**figures)
        return figures
