"""The experimental transformations, which are passed to `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.data import nest, specs
from stillflow.api.data.dataset import (
    AUTOTUNE,
    Dataset,
    as_int64,
    batch_inputs,
    batch_spec,
    seed_inputs,
    trace_to_dataset,
)
from stillflow.api.data.padding import padded_shape
from stillflow.api.data.tracing import trace, trace_predicate, trace_with_state
from stillflow.graph import dtypes
from stillflow.graph.releases import Change
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Shape, raw

Transformation = Callable[[Dataset], Dataset]


def map_and_batch(
    map_func: Callable[..., Any],
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("The `num_parallel_batches` and `num_parallel_calls` arguments are mutually exclusive.")
    if num_parallel_calls is None:
        num_parallel_calls = batch_size if num_parallel_batches is None else batch_size * num_parallel_batches

    def transform(dataset: Dataset) -> Dataset:
        traced = trace(map_func, dataset.element_spec, "map_and_batch")
        size, drop, known = batch_inputs(batch_size, drop_remainder)
        inputs = traced.captured, size, as_int64(num_parallel_calls, "num_parallel_calls"), drop
        attrs = {"f": traced.function, "preserve_cardinality": True}
        return dataset._then("MapAndBatchDataset", *inputs, spec=batch_spec(traced.spec, known), **attrs)

    return transform


def parallel_interleave(
    map_func: Callable[..., Dataset],
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: Any = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        traced = trace_to_dataset(map_func, dataset.element_spec, "parallel_interleave")
        cycle, block = as_int64(cycle_length, "cycle_length"), as_int64(block_length, "block_length")
        outputs = 2 * block if buffer_output_elements is None else buffer_output_elements
        inputs = 2 * cycle if prefetch_input_elements is None else prefetch_input_elements
        settings = cycle, block, sloppy, outputs, inputs
        return dataset._then(
            "ParallelInterleaveDataset", traced.captured, *settings, f=traced.function, spec=traced.spec
        )

    return transform


def sloppy_interleave(map_func: Callable[..., Dataset], cycle_length: Any, block_length: Any = 1) -> Transformation:
    return parallel_interleave(map_func, cycle_length, block_length, sloppy=True)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Transformation:
    return lambda dataset: dataset._then(
        "ShuffleAndRepeatDataset",
        as_int64(buffer_size, "buffer_size"),
        *seed_inputs(seed),
        as_int64(count, "count", -1),
    )


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(batch_size: Any, padded_shapes: Any, padding_values: Any = None) -> Transformation:
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, drop_remainder=True)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        leaf = dataset.element_spec
        if not isinstance(leaf, specs.TensorSpec):
            raise TypeError(f"DenseToSparseDataset requires elements of a single component, but they are {leaf}.")
        vector, known = padded_shape(row_shape, specs.TensorSpec(None))
        spec = specs.SparseTensorSpec(Shape([None]) + known, leaf.dtype)
        batches = dataset._then("DenseToSparseBatchDataset", as_int64(batch_size, "batch_size"), vector, spec=spec)
        return batches if Change.SPARSE_BATCHES_ARE_TENSORS else batches.map(lambda sparse: sparse.components())

    return transform


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    if stride is not None and window_shift is not None:
        raise ValueError("Cannot specify both `stride` and `window_shift`")
    shift = stride if window_shift is None else window_shift
    return lambda dataset: dataset._then(
        "SlidingWindowDataset",
        window_size,
        as_int64(shift, "window_shift", 1),
        window_stride,
        spec=batch_spec(dataset.element_spec, None),
    )


def unbatch() -> Transformation:
    return Dataset.unbatch


def enumerate_dataset(start: Any = 0) -> Transformation:
    return lambda dataset: dataset.enumerate(start)


def ignore_errors() -> Transformation:
    return lambda dataset: dataset._then("IgnoreErrorsDataset")


def unique() -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        if dataset.output_types not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError("`unique()` only supports inputs with a single `tf.int32`, `tf.int64` or `tf.string`.")
        return dataset._then("UniqueDataset")

    return transform


def take_while(predicate: Callable[..., Any]) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        traced = trace_predicate(predicate, dataset.element_spec, "take_while")
        return dataset._then("TakeWhileDataset", traced.captured, predicate=traced.function)

    return transform


def _first_of_pair(spec: Any) -> Any:
    if not isinstance(spec, tuple) or len(spec) != 2:
        raise TypeError("The scan function must return a pair comprising the new state and the output value.")
    return spec[0]


def scan(initial_state: Any, scan_func: Callable[[Any, Any], Any]) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        state = specs.normalize(initial_state)
        traced, spec = trace_with_state(scan_func, specs.spec_of(state), dataset.element_spec, "scan", _first_of_pair)
        inputs = specs.to_tensors(spec, state), traced.captured
        return dataset._then("ScanDataset", *inputs, f=traced.function, preserve_cardinality=True, spec=traced.spec[1])

    return transform


def assert_element_shape(expected_shapes: Any) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec

        def checked(*element: Any) -> Any:
            return nest.map_structure_up_to(
                spec,
                lambda tensor, shape: raw.EnsureShape(tensor, shape=to_shape(shape)),
                element if type(spec) is tuple else element[0],
                expected_shapes,
            )

        return dataset.map(checked)

    return transform


def prefetch_to_device(device: str, buffer_size: Any = None) -> Transformation:
    """Elements wait in the host's memory: a plan moves what it needs to its own device."""
    return lambda dataset: dataset.prefetch(AUTOTUNE if buffer_size is None else buffer_size)


def copy_to_device(target_device: str, source_device: str = "/cpu:0") -> Transformation:
    return prefetch_to_device(target_device, 0)
