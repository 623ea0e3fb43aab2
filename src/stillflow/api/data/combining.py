"""The experimental functions that make a dataset, mix several, or get a tensor out of one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.data import specs
from stillflow.api.data.dataset import Dataset, DatasetV1Adapter, seed_inputs
from stillflow.api.data.transformations import Transformation, scan
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

_INT64 = specs.TensorSpec([], dtypes.int64)


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    first, stride = convert_to_tensor(start, dtype, "start"), convert_to_tensor(step, dtype, "step")
    return Dataset.from_tensors(0).repeat().apply(scan(first, lambda count, _: (count + stride, count)))


class RandomDataset(DatasetV1Adapter):
    def __init__(self, seed: Any = None) -> None:
        super().__init__(raw.RandomDataset(*seed_inputs(seed), **specs.flat_attrs(_INT64)), _INT64)


def choose_from_datasets(datasets: Sequence[Dataset], choice_dataset: Dataset) -> Dataset:
    if not specs.are_compatible(choice_dataset.element_spec, _INT64):
        raise TypeError("`choice_dataset` must be a dataset of scalar `tf.int64` tensors.")
    try:
        spec = functools.reduce(specs.common_spec, [dataset.element_spec for dataset in datasets])
    except ValueError:
        raise TypeError("All datasets must have the same type and class.") from None
    return choice_dataset._then("DirectedInterleaveDataset", [each._variant_tensor for each in datasets], spec=spec)


def sample_from_datasets(datasets: Sequence[Dataset], weights: Any = None, seed: Any = None) -> Dataset:
    if not isinstance(weights, Dataset):
        vector = convert_to_tensor([1.0] * len(datasets) if weights is None else weights, name="weights")
        if not vector.dtype.is_floating:
            raise TypeError("`weights` must be convertible to a tensor of `tf.float32` or `tf.float64` elements.")
        if not vector.shape.is_compatible_with([len(datasets)]):
            raise ValueError("`weights` must be a vector of length `len(datasets)`.")
        weights = Dataset.from_tensors(vector).repeat()

    def choose(odds: Tensor, seeds: Tensor) -> Tensor:
        return raw.Reshape(raw.StatelessMultinomial(raw.Reshape(raw.Log(odds), [1, -1]), 1, seeds), [])

    return choose_from_datasets(datasets, Dataset.zip((weights, RandomDataset(seed).batch(2))).map(choose))


def rejection_resample(
    class_func: Callable[..., Tensor], target_dist: Any, initial_dist: Any = None, seed: Any = None
) -> Transformation:
    """Gives `(class, element)` for a random part of the elements, whose classes follow `target_dist`."""

    def transform(dataset: Dataset) -> Dataset:
        target = convert_to_tensor(target_dist, dtypes.float32, "target_dist")
        spec = dataset.element_spec

        def judge(counts: Tensor, pair: Any) -> Any:
            element, word = pair
            label = class_func(*element) if type(spec) is tuple else class_func(element)
            if initial_dist is None:
                counts += raw.OneHot(label, raw.Size(target), 1.0, 0.0)
            demand = raw.DivNoNan(target, counts)
            chance = raw.Gather(demand, label) / raw.Max(demand, [0])
            return counts, (raw.Cast(word, DstT=dtypes.float32) / 2.0**32 < chance, label, element)

        # With no `initial_dist`, the shares are estimated from the counts so far, which start at ten each.
        counts = (
            raw.Fill(raw.Shape(target), 10.0) if initial_dist is None else convert_to_tensor(initial_dist, target.dtype)
        )
        judged = Dataset.zip((dataset, RandomDataset(seed))).apply(scan(counts, judge))
        return judged.filter(lambda is_kept, *rest: is_kept).map(lambda is_kept, *rest: rest)

    return transform


def get_single_element(dataset: Dataset) -> Any:
    if not isinstance(dataset, Dataset):
        raise TypeError("`dataset` must be a `tf.data.Dataset` object.")
    spec = dataset.element_spec
    return specs.from_tensors(spec, raw.DatasetToSingleElement(dataset._variant_tensor, **specs.flat_attrs(spec)))


def cardinality(dataset: Dataset) -> Tensor:
    return raw.DatasetCardinality(dataset._variant_tensor)


def to_variant(dataset: Dataset) -> Tensor:
    return dataset._variant_tensor


def from_variant(variant: Tensor, structure: Any) -> Dataset:
    return DatasetV1Adapter(variant, structure)
