"""Layers that keep a loss or a metric that was added to a functional model, so that it is saved and replayed."""

from typing import Any

from stillflow.api.keras.layers.stock import StockLayer


class AddLoss(StockLayer):
    def __init__(self, unconditional: bool = False, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        self.add_loss(inputs)
        return inputs


class AddMetric(StockLayer):
    aggregation: str | None
    metric_name: str | None

    def __init__(self, aggregation: str | None = None, metric_name: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        self.add_metric(inputs, self.aggregation, self.metric_name)
        return inputs
