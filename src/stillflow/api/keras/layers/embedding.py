"""`Embedding`."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.keras import settings
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.math.logic import not_equal
from stillflow.graph import dtypes, nest
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import Tensor


class Embedding(StockLayer):
    input_dim: int
    output_dim: int
    mask_zero: bool
    input_length: Any

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        embeddings_initializer: Any = "uniform",
        embeddings_regularizer: Any = None,
        activity_regularizer: Any = None,
        embeddings_constraint: Any = None,
        mask_zero: bool = False,
        input_length: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs = {"input_shape": nest.flatten(input_length), "dtype": settings.floatx()} | kwargs
        self._configure(locals())
        self.supports_masking = mask_zero

    def build(self, input_shape: Any) -> None:
        self.embeddings = self._add_configured("embeddings", [self.input_dim, self.output_dim])
        self.built = True

    def compute_mask(self, inputs: Any, mask: Any = None) -> Tensor | None:
        return not_equal(inputs, 0) if self.mask_zero else None

    def call(self, inputs: Any) -> Tensor:
        ids = inputs if inputs.dtype in (dtypes.int32, dtypes.int64) else cast(inputs, dtypes.int32)
        return embedding_lookup(self.embeddings, ids)

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        if self.input_length is not None:
            sizes = list(to_shape(TensorShape(sizes).merge_with([None, *nest.flatten(self.input_length)])))
        return [*sizes, self.output_dim]
