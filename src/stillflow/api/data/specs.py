"""What is known of an element before any run. Each leaf of its structure travels as one tensor."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from stillflow.api.data import nest
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, SparseTensorValue
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import SCALAR, UNKNOWN, DType, Shape, Tensor, raw


class TypeSpec:
    """Describes one leaf."""

    value_type: Any
    flat_dtype: DType = dtypes.variant
    flat_shape: Shape = SCALAR

    @staticmethod
    def from_value(value: Any) -> TypeSpec:
        return spec_of(value)

    def packed(self, value: Any) -> Tensor:
        raise NotImplementedError

    def unpacked(self, tensor: Tensor) -> Any:
        raise NotImplementedError

    def with_shape(self, shape: Shape) -> Self:
        raise NotImplementedError

    def legacy(self) -> tuple[Any, Any, Any]:
        """Its entries in `output_types`, `output_shapes` and `output_classes`."""
        return self, self, self

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        raise NotImplementedError

    def most_specific_compatible_type(self, other: Any) -> Self:
        raise NotImplementedError

    static: Shape  # the shape of the value, or of the batch of them

    def batched(self, size: int | None) -> Self:
        return self.with_shape(Shape([size]) + self.static)

    def unbatched(self) -> Self:
        if self.static.rank == 0:
            raise ValueError("Unbatching a tensor is only supported for rank >= 1")
        return self.with_shape(self.static[1:])


class _ShapedSpec(TypeSpec):
    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.static, self.dtype = to_shape(shape), dtypes.as_dtype(dtype).base_dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.static)

    def with_shape(self, shape: Shape) -> Self:
        return type(self)(shape, self.dtype)

    def legacy(self) -> tuple[Any, Any, Any]:
        return self.dtype, self.shape, self.value_type

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else spec_of(spec_or_value)
        return (
            isinstance(other, type(self)) and other.dtype is self.dtype and self.static.is_compatible_with(other.static)
        )

    def most_specific_compatible_type(self, other: Any) -> Self:
        if type(other) is not type(self) or other.dtype is not self.dtype:
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}")
        return self.with_shape(self.static.common(other.static))

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self.static, self.dtype))


class TensorSpec(_ShapedSpec):
    value_type = Tensor

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(shape, dtype)
        self.name, self.flat_dtype, self.flat_shape = name, self.dtype, self.static

    @classmethod
    def from_tensor(cls, tensor: Tensor, name: str | None = None) -> TensorSpec:
        return cls(tensor.shape, tensor.dtype, name or tensor.op.name)

    def packed(self, value: Any) -> Tensor:
        return convert_to_tensor(value, self.dtype)

    def unpacked(self, tensor: Tensor) -> Tensor:
        return tensor

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"


class BoundedTensorSpec(TensorSpec):
    """The bounds are inclusive, and describe the values without being enforced."""

    def __init__(self, shape: Any, dtype: Any, minimum: Any, maximum: Any, name: str | None = None) -> None:
        super().__init__(shape, dtype, name)
        if minimum is None or maximum is None:
            raise ValueError(f"minimum and maximum must be provided; but saw {minimum!r} and {maximum!r}")
        self.minimum, self.maximum = (np.array(bound, self.dtype.numpy) for bound in (minimum, maximum))
        for bound in self.minimum, self.maximum:
            self.static.broadcast(Shape(bound.shape))

    @classmethod
    def from_spec(cls, spec: Any) -> BoundedTensorSpec:
        bounds = getattr(spec, "minimum", spec.dtype.min), getattr(spec, "maximum", spec.dtype.max)
        return cls(spec.shape, spec.dtype, *bounds, spec.name)

    def with_shape(self, shape: Shape) -> Self:
        return type(self)(shape, self.dtype, self.minimum, self.maximum)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and repr(other) == repr(self)

    __hash__ = TensorSpec.__hash__

    def __repr__(self) -> str:
        return f"Bounded{super().__repr__()[:-1]}, minimum={self.minimum.tolist()}, maximum={self.maximum.tolist()})"


class SparseTensorSpec(_ShapedSpec):
    value_type = SparseTensor
    flat_shape = UNKNOWN

    def packed(self, value: Any) -> Tensor:
        return raw.SerializeSparse(*value.components(), out_type=dtypes.variant)

    def unpacked(self, tensor: Tensor) -> SparseTensor:
        indices, values, dense_shape = raw.DeserializeSparse(tensor, dtype=self.dtype)
        indices.set_shape([None, self.static.rank])
        dense_shape.set_shape([self.static.rank])
        if any(size is not None for size in self.static.dims or ()):
            sizes = [dense_shape[at] if size is None else size for at, size in enumerate(self.static)]
            dense_shape = convert_to_tensor(sizes, dtypes.int64)
        return SparseTensor(indices, values, dense_shape)

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"


class ContainerSpec(TypeSpec):
    """Describes a dataset or an optional value, by the structure of what it holds."""

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self._element_spec = element_spec
        self.static = self.flat_shape = to_shape(dataset_shape)

    def packed(self, value: Any) -> Tensor:
        return value._variant_tensor

    def with_shape(self, shape: Shape) -> Self:
        return type(self)(self._element_spec, shape)

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        other = spec_or_value if isinstance(spec_or_value, TypeSpec) else spec_of(spec_or_value)
        return isinstance(other, type(self)) and are_compatible(self._element_spec, other._element_spec)

    def most_specific_compatible_type(self, other: Any) -> Self:
        return type(self)(common_spec(self._element_spec, other._element_spec), self.static)

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(nest.flatten(self._element_spec)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._element_spec!r}, {TensorShape(self.static)!r})"


def normalize(element: Any) -> Any:
    """The element with a tensor, a sparse tensor or a container at each leaf."""

    def leaf(index: int, value: Any) -> Any:
        if isinstance(value, SparseTensor | SparseTensorValue):
            return SparseTensor.from_value(value)
        if type(value).__name__ == "TensorArray":
            raise NotInStillflowError("a TensorArray as an element of a dataset")
        return value if hasattr(value, "_type_spec") else convert_to_tensor(value, name=f"component_{index}")

    leaves = nest.flatten(element)
    with name_scope("normalize_element", values=leaves):
        return nest.pack_sequence_as(element, list(map(leaf, range(len(leaves)), leaves)))


def spec_of(element: Any) -> Any:
    def leaf(value: Any) -> TypeSpec:
        if hasattr(value, "_type_spec"):
            return value._type_spec
        return (SparseTensorSpec if isinstance(value, SparseTensor) else TensorSpec)(value.get_shape(), value.dtype)

    return nest.map_structure(leaf, element)


def from_legacy(output_types: Any, output_shapes: Any = None, output_classes: Any = None) -> Any:
    def leaf(dtype: Any, shape: Any, kind: Any) -> TypeSpec:
        if isinstance(kind, TypeSpec):
            return kind
        return (SparseTensorSpec if kind is SparseTensor else TensorSpec)(shape, dtype)

    unknown = nest.map_structure(lambda dtype: None, output_types)
    given = [unknown if each is None else each for each in (output_shapes, output_classes)]
    return nest.map_structure_up_to(output_types, leaf, output_types, *given)


def to_tensors(spec: Any, element: Any) -> list[Tensor]:
    return [leaf.packed(value) for leaf, value in zip(nest.flatten(spec), nest.flatten_up_to(spec, element))]


def from_tensors(spec: Any, tensors: Sequence[Tensor]) -> Any:
    return nest.pack_sequence_as(spec, [leaf.unpacked(tensor) for leaf, tensor in zip(nest.flatten(spec), tensors)])


def flat_attrs(spec: Any) -> dict[str, Any]:
    """The attrs that tell an op the types and shapes of an element's components."""
    leaves = nest.flatten(spec)
    return {"output_types": [leaf.flat_dtype for leaf in leaves], "output_shapes": [leaf.flat_shape for leaf in leaves]}


def are_compatible(spec1: Any, spec2: Any) -> bool:
    try:
        nest.assert_same_structure(spec1, spec2)
    except (TypeError, ValueError):
        return False
    return all(ours.is_compatible_with(theirs) for ours, theirs in zip(nest.flatten(spec1), nest.flatten(spec2)))


def common_spec(spec1: Any, spec2: Any) -> Any:
    return nest.map_structure(lambda ours, theirs: ours.most_specific_compatible_type(theirs), spec1, spec2)


class HasElements:
    """What datasets and iterators tell of their elements."""

    @property
    def element_spec(self) -> Any:
        raise NotImplementedError

    @property
    def _element_structure(self) -> Any:
        return self.element_spec

    @property
    def output_types(self) -> Any:
        return nest.map_structure(lambda leaf: leaf.legacy()[0], self.element_spec)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda leaf: leaf.legacy()[1], self.element_spec)

    @property
    def output_classes(self) -> Any:
        return nest.map_structure(lambda leaf: leaf.legacy()[2], self.element_spec)


def get_structure(dataset_or_iterator: HasElements) -> Any:
    return dataset_or_iterator.element_spec


def get_output_types(dataset_or_iterator: HasElements) -> Any:
    return dataset_or_iterator.output_types


def get_output_shapes(dataset_or_iterator: HasElements) -> Any:
    return dataset_or_iterator.output_shapes


def get_output_classes(dataset_or_iterator: HasElements) -> Any:
    return dataset_or_iterator.output_classes


def tensor_structure(dtype: Any, shape: Any) -> TensorSpec:
    return TensorSpec(shape, dtype)


def sparse_tensor_structure(dtype: Any, shape: Any) -> SparseTensorSpec:
    return SparseTensorSpec(shape, dtype)
