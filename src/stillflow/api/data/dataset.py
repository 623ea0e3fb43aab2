"""`tf.data.Dataset`."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from stillflow.api.assertions.values import Assert
from stillflow.api.data import iterators, nest, specs
from stillflow.api.data.generators import generator_dataset
from stillflow.api.data.options import Options
from stillflow.api.data.padding import padded_shape, padding_value
from stillflow.api.data.tracing import Traced, trace, trace_predicate, trace_with_state
from stillflow.api.random.seeds import get_seed
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant_value, convert_n_to_tensor, convert_to_tensor, is_tensor
from stillflow.graph.graph import Graph
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Shape, Tensor, raw
from stillflow.ops.data.sequences import AUTOTUNE

_LARGEST = np.iinfo(np.int64).max
_ONCE_METHODS = {
    "group_by_window": "grouping",
    "ignore_errors": "transformations",
    "dense_to_sparse_batch": "transformations",
}


def as_int64(value: Any, name: str, default: int | None = None) -> Tensor:
    return convert_to_tensor(default if value is None else value, dtypes.int64, name)


def seed_inputs(seed: Any) -> list[Tensor]:
    first, second = (get_seed(1)[0], seed) if is_tensor(seed) else get_seed(seed)
    return [as_int64(first, "seed", 0), as_int64(second, "seed2", 0)]


def batch_inputs(batch_size: Any, drop_remainder: Any) -> tuple[Tensor, Tensor, int | None]:
    """The two as tensors, and the size of every batch if that is certain."""
    size, drop = as_int64(batch_size, "batch_size"), convert_to_tensor(drop_remainder, dtypes.bool, "drop_remainder")
    known = constant_value(size) if constant_value(drop) else None
    return size, drop, None if known is None else int(known)


def batch_spec(spec: Any, size: int | None) -> Any:
    return nest.map_structure(lambda leaf: leaf.batched(size), spec)


def _split_into_rows(element: Any) -> list[Tensor]:
    """The components of a batch, each with a first axis for its elements."""
    return [
        raw.SerializeManySparse(*leaf.components(), out_type=dtypes.variant)
        if isinstance(leaf, SparseTensor)
        else specs.spec_of(leaf).packed(leaf)
        for leaf in nest.flatten(element)
    ]


def trace_to_dataset(func: Callable[..., Any], spec: Any, transformation: str) -> Traced:
    """Its `spec` is that of the elements of the datasets that it makes."""
    traced = trace(func, spec, transformation)
    if not isinstance(traced.spec, DatasetSpec):
        raise TypeError(f"`map_func` must return a `Dataset` object. Got {traced.spec}")
    return Traced(traced.function, traced.spec._element_spec)


class Dataset(specs.HasElements):
    """A sequence of elements of one structure. A subclass defines `_as_variant_tensor` and `element_spec`."""

    _options = Options()

    def __init__(self) -> None:
        self._variant_tensor: Tensor = self._as_variant_tensor()

    def _as_variant_tensor(self) -> Tensor:
        return self._variant_tensor

    @property
    def _graph(self) -> Graph:
        return self._variant_tensor.graph

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    def _then(self, op_type: str, *inputs: Any, spec: Any = None, **attrs: Any) -> Dataset:
        """The dataset that an op makes of this one. Its elements are like ours unless `spec` describes them."""
        spec = self.element_spec if spec is None else spec
        variant = getattr(raw, op_type)(self._variant_tensor, *inputs, **attrs, **specs.flat_attrs(spec))
        return DatasetV1Adapter(variant, spec, [self])

    def __iter__(self) -> NoReturn:
        raise RuntimeError("__iter__() is only supported with eager execution. Use `make_one_shot_iterator()`.")

    def __repr__(self) -> str:
        shapes = str(nest.map_structure(str, self.output_shapes)).replace("'", "")
        types = str(nest.map_structure(repr, self.output_types)).replace("'", "")
        return f"<{type(self).__name__} shapes: {shapes}, types: {types}>"

    # Sources

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        element = specs.normalize(tensors)
        spec = specs.spec_of(element)
        shapes = specs.flat_attrs(spec)["output_shapes"]
        return DatasetV1Adapter(raw.TensorDataset(specs.to_tensors(spec, element), output_shapes=shapes), spec)

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        element = specs.normalize(tensors)
        whole = specs.spec_of(element)
        spec = nest.map_structure(lambda leaf: leaf.unbatched(), whole)
        sizes = [leaf.static[0] for leaf in nest.flatten(whole)]
        try:
            functools.reduce(merge_dims, sizes, None)
        except ValueError:
            first, *_, last = dict.fromkeys(size for size in sizes if size is not None)
            raise ValueError(f"Dimensions {first} and {last} are not compatible: all must have one length") from None
        shapes = specs.flat_attrs(spec)["output_shapes"]
        return DatasetV1Adapter(raw.TensorSliceDataset(_split_into_rows(element), output_shapes=shapes), spec)

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: SparseTensor) -> Dataset:
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(f"`sparse_tensor` must be a `tf.SparseTensor` object. Was {sparse_tensor}.")
        rank = sparse_tensor.get_shape().static[1:].rank
        spec = specs.from_legacy((dtypes.int64, sparse_tensor.dtype, dtypes.int64), ([None, rank], [None], [rank]))
        return DatasetV1Adapter(raw.SparseTensorSliceDataset(*sparse_tensor.components()), spec)

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]], output_types: Any, output_shapes: Any = None, args: Any = None
    ) -> Dataset:
        if not callable(generator):
            raise TypeError("`generator` must be callable.")
        spec = specs.from_legacy(output_types, output_shapes)
        arguments = convert_n_to_tensor(() if args is None else args, name="args")
        return DatasetV1Adapter(generator_dataset(generator, spec, arguments), spec)

    @staticmethod
    def range(*args: Any) -> Dataset:
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Invalid arguments to RangeDataset: {args}")
        bounds = map(as_int64, (0, *args, 1) if len(args) == 1 else (*args, 1), ["start", "stop", "step"])
        spec = specs.TensorSpec([], dtypes.int64)
        return DatasetV1Adapter(raw.RangeDataset(*bounds, **specs.flat_attrs(spec)), spec)

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        parts = nest.flatten(datasets)
        if not all(isinstance(part, Dataset) for part in parts):
            hint = " Use a tuple in place of a list." * any(isinstance(part, list) for part in parts)
            raise TypeError(f"The argument to `Dataset.zip()` must be a nested structure of datasets.{hint}")
        spec = nest.pack_sequence_as(datasets, [part.element_spec for part in parts])
        variant = raw.ZipDataset([part._variant_tensor for part in parts], **specs.flat_attrs(spec))
        return DatasetV1Adapter(variant, spec, parts)

    @staticmethod
    def list_files(file_pattern: Any, shuffle: bool | None = None, seed: Any = None) -> Dataset:
        with name_scope("list_files"):
            pattern = convert_to_tensor(file_pattern, dtypes.string, "file_pattern")
            names = raw.MatchingFiles(pattern)
            count = raw.Size(names, out_type=dtypes.int64)
            with control_dependencies([Assert(count > 0, ["No files matched pattern: ", pattern])]):
                names = raw.Identity(names)
            files = Dataset.from_tensor_slices(names)
            shuffles = Change.SHUFFLED_FILE_LISTS if shuffle is None else shuffle
            return files.shuffle(count, seed) if shuffles else files

    # Which elements, and in what order

    def concatenate(self, dataset: Dataset) -> Dataset:
        try:
            spec = specs.common_spec(self.element_spec, dataset.element_spec)
        except ValueError:
            raise TypeError(
                f"Two datasets to concatenate have different types {self.output_types} and {dataset.output_types}"
            ) from None
        variant = raw.ConcatenateDataset(self._variant_tensor, dataset._variant_tensor, **specs.flat_attrs(spec))
        return DatasetV1Adapter(variant, spec, [self, dataset])

    def repeat(self, count: Any = None) -> Dataset:
        return self._then("RepeatDataset", as_int64(count, "count", -1))

    def enumerate(self, start: Any = 0) -> Dataset:
        return Dataset.zip((Dataset.range(start, _LARGEST), self))

    def shuffle(self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: bool | None = None) -> Dataset:
        inputs = as_int64(buffer_size, "buffer_size"), *seed_inputs(seed)
        return self._then("ShuffleDataset", *inputs, reshuffle_each_iteration=reshuffle_each_iteration)

    def take(self, count: Any) -> Dataset:
        return self._then("TakeDataset", as_int64(count, "count"))

    def skip(self, count: Any) -> Dataset:
        return self._then("SkipDataset", as_int64(count, "count"))

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        return self._then("ShardDataset", as_int64(num_shards, "num_shards"), as_int64(index, "index"))

    def cache(self, filename: Any = "") -> Dataset:
        return self._then("CacheDataset", convert_to_tensor(filename, dtypes.string, "filename"))

    def prefetch(self, buffer_size: Any) -> Dataset:
        return self._then("PrefetchDataset", as_int64(buffer_size, "buffer_size", AUTOTUNE))

    # Batches

    def batch(self, batch_size: Any, drop_remainder: Any = False) -> Dataset:
        size, drop, known = batch_inputs(batch_size, drop_remainder)
        return self._then("BatchDatasetV2", size, drop, spec=batch_spec(self.element_spec, known))

    def padded_batch(
        self, batch_size: Any, padded_shapes: Any, padding_values: Any = None, drop_remainder: Any = False
    ) -> Dataset:
        own, leaves = self.element_spec, nest.flatten(self.element_spec)
        if not all(isinstance(leaf, specs.TensorSpec) for leaf in leaves):
            raise TypeError("Batching of padded sparse tensors is not currently supported")
        size, drop, known = batch_inputs(batch_size, drop_remainder)
        shapes = list(map(padded_shape, nest.flatten_up_to(own, padded_shapes), leaves))
        given = [None] * len(leaves) if padding_values is None else nest.flatten_up_to(own, padding_values)
        batches = [leaf.with_shape(Shape([known]) + shape) for leaf, (_, shape) in zip(leaves, shapes)]
        variant = raw.PaddedBatchDatasetV2(
            self._variant_tensor,
            size,
            [vector for vector, _ in shapes],
            list(map(padding_value, given, leaves)),
            drop,
            output_shapes=[leaf.static for leaf in batches],
        )
        return DatasetV1Adapter(variant, nest.pack_sequence_as(own, batches), [self])

    def unbatch(self) -> Dataset:
        leaves = nest.flatten(self.element_spec)
        if any(leaf.static.rank == 0 for leaf in leaves):
            raise ValueError("Cannot unbatch an input with scalar components.")
        if len({leaf.static[0] for leaf in leaves} - {None}) > 1:
            raise ValueError("Cannot unbatch an input whose components have different batch sizes.")
        has_sparse = any(isinstance(leaf, specs.SparseTensorSpec) for leaf in leaves)
        batches = self.map(lambda *element: _split_into_rows(element)) if has_sparse else self
        return batches._then(
            "UnbatchDataset", spec=nest.map_structure(lambda leaf: leaf.unbatched(), self.element_spec)
        )

    def window(self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False) -> Dataset:
        inputs = map(as_int64, [size, size if shift is None else shift, stride], ["size", "shift", "stride"])
        return self._then(
            "WindowDataset", *inputs, drop_remainder, spec=nest.map_structure(DatasetSpec, self.element_spec)
        )

    # Functions of elements

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        output_buffer_size: Any = None,  # This and `num_threads` are those of 1.2 and 1.3.
        num_threads: Any = None,
    ) -> Dataset:
        calls = num_threads if num_parallel_calls is None else num_parallel_calls
        traced = trace(map_func, self.element_spec, "Dataset.map")
        if calls is None:
            mapped = self._then("MapDataset", traced.captured, f=traced.function, spec=traced.spec)
        else:
            calls = convert_to_tensor(calls, dtypes.int32, "num_parallel_calls")
            mapped = self._then("ParallelMapDataset", traced.captured, calls, f=traced.function, spec=traced.spec)
        return mapped if output_buffer_size is None else mapped.prefetch(output_buffer_size)

    def flat_map(self, map_func: Callable[..., Dataset]) -> Dataset:
        traced = trace_to_dataset(map_func, self.element_spec, "Dataset.flat_map")
        return self._then("FlatMapDataset", traced.captured, f=traced.function, spec=traced.spec)

    def interleave(
        self,
        map_func: Callable[..., Dataset],
        cycle_length: Any = AUTOTUNE,
        block_length: Any = 1,
        num_parallel_calls: Any = None,
    ) -> Dataset:
        traced = trace_to_dataset(map_func, self.element_spec, "Dataset.interleave")
        inputs = [traced.captured, as_int64(cycle_length, "cycle_length"), as_int64(block_length, "block_length")]
        if num_parallel_calls is None:
            return self._then("InterleaveDataset", *inputs, f=traced.function, spec=traced.spec)
        calls = as_int64(num_parallel_calls, "num_parallel_calls")
        return self._then("ParallelInterleaveDatasetV2", *inputs, calls, f=traced.function, spec=traced.spec)

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        traced = trace_predicate(predicate, self.element_spec, "Dataset.filter")
        return self._then("FilterDataset", traced.captured, predicate=traced.function)

    map_with_legacy_function, filter_with_legacy_function = map, filter

    def reduce(self, initial_state: Any, reduce_func: Callable[[Any, Any], Any]) -> Any:
        state = specs.normalize(initial_state)
        traced, spec = trace_with_state(reduce_func, specs.spec_of(state), self.element_spec, "reduce", lambda new: new)
        inputs = self._variant_tensor, specs.to_tensors(spec, state), traced.captured
        return specs.from_tensors(spec, raw.ReduceDataset(*inputs, f=traced.function, **specs.flat_attrs(spec)))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"`transformation_func` must return a Dataset. Got {dataset}.")
        return dataset

    def __getattr__(self, name: str) -> Any:
        """In 1.2 and 1.3, some transformations were methods."""
        if name not in _ONCE_METHODS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        transformation = getattr(importlib.import_module(f"stillflow.api.data.{_ONCE_METHODS[name]}"), name)
        return lambda *args, **kwargs: self.apply(transformation(*args, **kwargs))

    def options(self) -> Options:
        return Options().merge(self._options)

    def with_options(self, options: Options) -> Dataset:
        dataset = DatasetV1Adapter(self._variant_tensor, self.element_spec)
        dataset._options = self._options.merge(options)
        return dataset

    def make_one_shot_iterator(self) -> iterators.Iterator:
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: str | None = None) -> iterators.Iterator:
        return iterators.make_initializable_iterator(self, shared_name)


class DatasetV1Adapter(Dataset):
    """The dataset that a tensor holds. Programs print this name."""

    def __init__(self, variant: Tensor, structure: Any, inputs: Sequence[Dataset] = ()) -> None:
        self._variant_tensor, self._structure = variant, structure
        for source in inputs:
            if source._options is not Dataset._options:
                self._options = self._options.merge(source._options)

    @property
    def element_spec(self) -> Any:
        return self._structure


class DatasetSpec(specs.ContainerSpec):
    value_type = Dataset

    def unpacked(self, tensor: Tensor) -> Dataset:
        return DatasetV1Adapter(tensor, self._element_spec)
