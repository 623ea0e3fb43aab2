"""`tf.keras.regularizers`."""

from typing import Any, Self

import numpy as np

from stillflow.api.keras.catalogs import Catalog
from stillflow.api.math import functions
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph.conversion import constant


class Regularizer:
    def __call__(self, x: Any) -> Any:
        return 0.0

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class L1L2(Regularizer):
    """Unlike contrib's L2 penalty, this one is not halved."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = np.asarray(l1, np.float32), np.asarray(l2, np.float32)

    def __call__(self, x: Any) -> Any:
        terms = [(self.l1, functions.abs), (self.l2, functions.square)]
        penalties = [reduce_sum(measure(x)) * float(factor) for factor, measure in terms if factor]
        return sum(penalties[1:], penalties[0]) if penalties else constant(0.0)

    def get_config(self) -> dict[str, Any]:
        return {"l1": float(self.l1), "l2": float(self.l2)}


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    return L1L2(l1, l2)


_CATALOG = Catalog("regularizer", {"L1L2": L1L2, "l1": l1, "l2": l2, "l1_l2": l1_l2})
get, deserialize = _CATALOG.get, _CATALOG.deserialize
