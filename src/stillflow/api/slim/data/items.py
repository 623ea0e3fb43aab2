"""The handlers of `tfexample_decoder`. Each makes one item from some features of a parsed example."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.functional import map_fn
from stillflow.api.image.codecs import decode_image, decode_jpeg, is_jpeg
from stillflow.api.parsing.decoders import decode_raw
from stillflow.api.sparse.creation import sparse_tensor_to_dense
from stillflow.api.sparse.layout import sparse_reshape
from stillflow.graph import composites, dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import raw

Features = Mapping[str, Any]


def _dense(feature: Any, default_value: Any = None) -> Any:
    is_sparse = isinstance(feature, composites.SparseTensor)
    return sparse_tensor_to_dense(feature, default_value) if is_sparse else feature


def _values(feature: Any) -> Any:
    return feature.values if isinstance(feature, composites.SparseTensor) else feature


class ItemHandler:
    def __init__(self, keys: Any) -> None:
        self._keys = keys if isinstance(keys, list | tuple) else [keys]

    @property
    def keys(self) -> Sequence[str]:
        return self._keys

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define tensors_to_item")


class ItemHandlerCallback(ItemHandler):
    def __init__(self, keys: Any, func: Callable[[Features], Any]) -> None:
        super().__init__(keys)
        self._func = func

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        return self._func(keys_to_tensors)


class BoundingBox(ItemHandler):
    """A row for each box, from a feature for each side."""

    def __init__(self, keys: Sequence[str] | None = None, prefix: str = "") -> None:
        sides = ["ymin", "xmin", "ymax", "xmax"] if keys is None else keys
        if len(sides) != 4:
            raise ValueError(f"BoundingBox expects 4 keys but got {len(sides)}")
        super().__init__([prefix + side for side in sides])

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        return raw.Pack([_values(keys_to_tensors[key]) for key in self.keys], axis=-1)


class Tensor(ItemHandler):
    """One feature, made dense. Its shape may be given, or stored in other features."""

    def __init__(self, tensor_key: str, shape_keys: Any = None, shape: Any = None, default_value: Any = 0) -> None:
        if shape_keys and shape is not None:
            raise ValueError("Cannot specify both shape_keys and shape parameters.")
        super().__init__([tensor_key, *([shape_keys] if isinstance(shape_keys, str) else shape_keys or ())])
        self._shape, self._default_value = shape, default_value

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        feature, *sizes = (keys_to_tensors[key] for key in self.keys)
        shape = raw.Reshape([_dense(size) for size in sizes], [-1]) if sizes else self._shape
        if shape is not None:
            is_sparse = isinstance(feature, composites.SparseTensor)
            feature = sparse_reshape(feature, shape) if is_sparse else raw.Reshape(feature, shape)
        return _dense(feature, self._default_value)


class LookupTensor(Tensor):
    def __init__(
        self, tensor_key: str, table: Any, shape_keys: Any = None, shape: Any = None, default_value: Any = ""
    ) -> None:
        super().__init__(tensor_key, shape_keys, shape, default_value)
        self._table = table

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        return self._table.lookup(super().tensors_to_item(keys_to_tensors))


class BackupHandler(ItemHandler):
    """The second handler's item, when the first one's is empty."""

    def __init__(self, handler: ItemHandler, backup: ItemHandler) -> None:
        for each in handler, backup:
            if not isinstance(each, ItemHandler):
                raise ValueError(f"A handler is of type {type(each)} instead of ItemHandler")
        super().__init__([*handler.keys, *backup.keys])
        self._handler, self._backup = handler, backup

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        item = self._handler.tensors_to_item(keys_to_tensors)
        return cond(raw.Size(item) > 0, lambda: item, lambda: self._backup.tensors_to_item(keys_to_tensors))


class SparseTensor(ItemHandler):
    """From a feature of values, and one of their positions along the last axis."""

    def __init__(
        self,
        indices_key: str | None = None,
        values_key: str | None = None,
        shape_key: str | None = None,
        shape: Any = None,
        densify: bool = False,
        default_value: Any = 0,
    ) -> None:
        super().__init__([indices_key or "indices", values_key or "values", *filter(None, [shape_key])])
        self._shape, self._densify, self._default_value = shape, densify, default_value

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        positions, values, *stored = (keys_to_tensors[key] for key in self.keys)
        shape = _dense(stored[0]) if stored else self._shape or positions.dense_shape
        last = raw.ExpandDims(raw.Cast(positions.values, DstT=dtypes.int64), 1)
        item = composites.SparseTensor(raw.ConcatV2([positions.indices[:, :-1], last], 1), values.values, shape)
        return _dense(item, self._default_value) if self._densify else item


class Image(ItemHandler):
    """The format feature only tells raw pixels from the rest, whose first bytes say what they are."""

    def __init__(
        self,
        image_key: str | None = None,
        format_key: str | None = None,
        shape: Any = None,
        channels: int = 3,
        dtype: Any = dtypes.uint8,
        repeated: bool = False,
        dct_method: str = "",
    ) -> None:
        super().__init__([image_key or "image/encoded", format_key or "image/format"])
        self._shape, self._channels, self._dtype = shape, channels, dtypes.as_dtype(dtype)
        self._repeated, self._dct_method = repeated, dct_method

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        contents, kind = (convert_to_tensor(keys_to_tensors[key]) for key in self.keys)
        if self._repeated:
            return map_fn(lambda each: self._image(each, kind), contents, self._dtype)
        return self._image(contents, kind)

    def _image(self, contents: Any, kind: Any) -> Any:
        def jpeg() -> Any:
            return raw.Cast(decode_jpeg(contents, self._channels, dct_method=self._dct_method), DstT=self._dtype)

        def other() -> Any:
            return raw.Cast(decode_image(contents, self._channels), DstT=self._dtype)

        is_raw = raw.Reshape(raw.LogicalOr(raw.Equal(kind, "raw"), raw.Equal(kind, "RAW")), [])
        image = cond(is_raw, lambda: decode_raw(contents, self._dtype), lambda: cond(is_jpeg(contents), jpeg, other))
        if self._shape is not None:
            return raw.Reshape(image, self._shape)
        image.set_shape([None, None, self._channels])
        return image
