"""A metric is a pair of a value, which may be nested, and an update; or an object like Keras's `Metric`."""

from __future__ import annotations

from typing import Any


def is_metric_object(metric: Any) -> bool:
    return all(hasattr(metric, name) for name in ("update_state", "result", "updates", "variables"))


def value_and_update(metric: Any) -> tuple[Any, Any]:
    return (metric.result(), metric.updates) if is_metric_object(metric) else metric
