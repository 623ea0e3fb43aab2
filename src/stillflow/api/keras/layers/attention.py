"""Dot-product and additive attention over `[query, value]` or `[query, value, key]`."""

import functools
import operator
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like
from stillflow.api.array.diagonals import matrix_band_part
from stillflow.api.array.shapes import expand_dims
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.keras.layers.traced import shape_list
from stillflow.api.linalg.products import matmul
from stillflow.api.math.functions import tanh
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import softmax
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor


class Attention(StockLayer):
    supports_masking = True
    use_scale: bool
    causal: bool

    def __init__(self, use_scale: bool = False, causal: bool = False, **kwargs: Any) -> None:
        self._configure(locals())

    def build(self, input_shape: Any) -> None:
        self.scale = self.add_weight("scale", (), initializer="ones") if self.use_scale else None
        self.built = True

    def _calculate_scores(self, query: Tensor, key: Tensor) -> Tensor:
        scores = matmul(query, key, transpose_b=True)
        return scores if self.scale is None else scores * self.scale

    def call(self, inputs: Any, mask: Any = None) -> Tensor:
        if not isinstance(inputs, list) or len(inputs) not in (2, 3):
            raise ValueError(
                f"{type(self).__name__} layer must be called on a list, namely [query, value] or [query, value, key]."
            )
        query, value, key = inputs[0], inputs[1], inputs[-1]
        query_mask, value_mask = mask[:2] if mask else (None, None)
        scores = self._calculate_scores(query, key)
        visible = [] if value_mask is None else [expand_dims(cast(value_mask, scores.dtype), -2)]
        if self.causal:
            visible.append(matrix_band_part(ones_like(scores), -1, 0))
        if visible:
            scores -= 1e9 * (1 - functools.reduce(operator.mul, visible))
        result = matmul(softmax(scores), value)
        return result if query_mask is None else result * expand_dims(cast(query_mask, result.dtype), -1)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return convert_to_tensor(mask[0]) if mask and mask[0] is not None else None

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        query, value, *_ = shape_list(input_shape)
        return query[:-1].concatenate(value[-1:])


class AdditiveAttention(Attention):
    def __init__(self, use_scale: bool = True, causal: bool = False, **kwargs: Any) -> None:
        super().__init__(use_scale, causal, **kwargs)

    def build(self, input_shape: Any) -> None:
        self.scale = self.add_weight("scale", shape_list(input_shape)[1][-1:]) if self.use_scale else None
        self.built = True

    def _calculate_scores(self, query: Tensor, key: Tensor) -> Tensor:
        terms = tanh(expand_dims(query, -2) + expand_dims(key, -3))
        return reduce_sum(terms if self.scale is None else terms * self.scale, -1)
