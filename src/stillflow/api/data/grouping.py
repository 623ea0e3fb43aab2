"""Transformations that gather the elements with one key."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stillflow.api.data import nest, specs
from stillflow.api.data.dataset import Dataset, DatasetSpec, trace_to_dataset
from stillflow.api.data.tracing import Traced, trace, trace_with_state
from stillflow.api.data.transformations import Transformation
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw

_KEY = specs.TensorSpec([], dtypes.int64)


def _trace_to_int64(func: Callable[..., Any], spec: Any, name: str) -> Traced:
    traced = trace(lambda *args: convert_to_tensor(func(*args), dtypes.int64), spec, name)
    if not specs.are_compatible(traced.spec, _KEY):
        raise ValueError(f"`{name}` must return a single tf.int64 scalar tensor.")
    return traced


def _grouped(dataset: Dataset, op_type: str, spec: Any, **functions: Traced) -> Dataset:
    attrs = {name: traced.function for name, traced in functions.items()}
    return dataset._then(op_type, *[traced.captured for traced in functions.values()], spec=spec, **attrs)


def group_by_window(
    key_func: Callable[..., Any],
    reduce_func: Callable[[Tensor, Dataset], Dataset],
    window_size: Any = None,
    window_size_func: Callable[[Tensor], Any] | None = None,
) -> Transformation:
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")

    def transform(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        key = _trace_to_int64(key_func, spec, "key_func")
        reduce = trace_to_dataset(reduce_func, (_KEY, DatasetSpec(spec)), "reduce_func")
        size = _trace_to_int64(window_size_func or (lambda key: window_size), _KEY, "window_size_func")
        return _grouped(
            dataset, "GroupByWindowDataset", reduce.spec, key_func=key, reduce_func=reduce, window_size_func=size
        )

    return transform


class Reducer(NamedTuple):
    init_func: Callable[[Tensor], Any]
    reduce_func: Callable[[Any, Any], Any]
    finalize_func: Callable[..., Any]


def group_by_reducer(key_func: Callable[..., Any], reducer: Reducer) -> Transformation:
    def transform(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        key, init = _trace_to_int64(key_func, spec, "key_func"), trace(reducer.init_func, _KEY, "init_func")
        reduce, state = trace_with_state(reducer.reduce_func, init.spec, spec, "reduce_func", lambda new: new)
        finalize = trace(reducer.finalize_func, state, "finalize_func")
        functions = {"key_func": key, "init_func": init, "reduce_func": reduce, "finalize_func": finalize}
        return _grouped(dataset, "GroupByReducerDataset", finalize.spec, **functions)

    return transform


def reduce_dataset(dataset: Dataset, reducer: Reducer) -> Any:
    """As in TensorFlow 1.15, the state is not finalized."""
    return dataset.reduce(reducer.init_func(constant(0, dtypes.int64)), reducer.reduce_func)


def bucket_by_sequence_length(
    element_length_func: Callable[..., Any],
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
) -> Transformation:
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")

    def entry(table: Sequence[int], bucket: Tensor) -> Tensor:
        return raw.Gather(constant(list(table), dtypes.int64), bucket)

    def bucket_of(*element: Any) -> Tensor:
        length = raw.Cast(element_length_func(*element), DstT=dtypes.int64)
        passed = raw.LessEqual(constant(list(bucket_boundaries), dtypes.int64), length)
        return raw.Sum(raw.Cast(passed, DstT=dtypes.int64), [0])

    def batches_of(bucket: Tensor, members: Dataset) -> Dataset:
        size, spec = entry(bucket_batch_sizes, bucket), members.element_spec
        if no_padding:
            return members.batch(size, drop_remainder)
        shapes = members.output_shapes if padded_shapes is None else padded_shapes
        if pad_to_bucket_boundary:
            problem = "When pad_to_bucket_boundary=True, elements must have length < max(bucket_boundaries)."
            with bucket.graph.control_dependencies([raw.Assert(bucket < len(bucket_boundaries), [problem])]):
                longest = entry(bucket_boundaries, bucket) - 1
            shapes = nest.map_structure_up_to(
                spec, lambda shape: [longest if dim is None else dim for dim in TensorShape(shape).as_list()], shapes
            )
        return members.padded_batch(size, shapes, padding_values, drop_remainder)

    return group_by_window(bucket_of, batches_of, window_size_func=lambda bucket: entry(bucket_batch_sizes, bucket))
