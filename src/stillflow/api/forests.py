"""`contrib.tensor_forest`: a random forest that learns online."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, ones, zeros
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import assert_equal
from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.gather.counting import bincount
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.monitored.resources import register_resource
from stillflow.api.random.sampling import random_shuffle
from stillflow.api.variables.initialization import is_variable_initialized
from stillflow.api.variables.scopes import get_variable
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.models.forests import FEATURE, LEFT, WEIGHT

_ONLY_VALUES = {
    "split_finish_name": "basic",
    "split_pruning_name": "none",
    "split_name": "less_or_equal",
    "initialize_average_splits": False,
    "inference_tree_paths": False,
    "param_file": None,
}


class ForestHParams:
    """Takes `num_classes`, `num_features`, `regression` and `base_random_seed` among its other keywords."""

    num_classes: int
    num_features: int
    regression = False
    base_random_seed = 0

    def __init__(
        self,
        num_trees: int = 100,
        max_nodes: int = 10000,
        bagging_fraction: float = 1.0,
        num_splits_to_consider: int = 0,
        feature_bagging_fraction: float = 1.0,
        max_fertile_nodes: int = 0,
        split_after_samples: int = 250,
        valid_leaf_threshold: int = 1,
        **kwargs: Any,
    ) -> None:
        self.num_trees, self.max_nodes, self.max_fertile_nodes = num_trees, max_nodes, max_fertile_nodes
        self.bagging_fraction, self.feature_bagging_fraction = bagging_fraction, feature_bagging_fraction
        self.num_splits_to_consider, self.split_after_samples = num_splits_to_consider, split_after_samples
        self.valid_leaf_threshold = valid_leaf_threshold
        vars(self).update(_ONLY_VALUES | kwargs)

    def values(self) -> dict[str, Any]:
        return vars(self)

    def fill(self) -> Self:
        """Works out the settings that follow from the others."""
        self.bagged_num_features = int(self.feature_bagging_fraction * self.num_features)
        self.bagged_features = None
        if self.feature_bagging_fraction < 1:
            features = range(self.num_features)
            self.bagged_features = [random.sample(features, self.bagged_num_features) for _ in range(self.num_trees)]
        self.num_outputs = self.num_classes if self.regression else 1
        self.num_output_columns = self.num_classes + 1
        self.num_splits_to_consider = self.num_splits_to_consider or min(max(math.isqrt(self.num_features), 10), 1000)
        return self


class RandomForestGraphs:
    """Each tree is one variable, so savers keep it. The initializer of variables or that of resources clears it."""

    def __init__(self, params: ForestHParams, device_assigner: Any = None, training: bool = True) -> None:
        for name, only in _ONLY_VALUES.items():
            if getattr(params, name) != only:
                raise NotInStillflowError(f"a forest with {name}={getattr(params, name)!r}")
        self.params = params
        stump = np.zeros((1, WEIGHT + params.num_output_columns))
        self._trees = [
            get_variable(f"tree-{index}", None, dtypes.float64, stump, trainable=False, validate_shape=False,
                         use_resource=False)
            for index in range(params.num_trees)
        ]  # fmt: skip
        for tree in self._trees:
            register_resource(tree, tree.initializer, is_variable_initialized(tree))

    def training_graph(
        self, input_data: Any, input_labels: Any, num_trainers: int = 1, trainer_id: int = 0, input_weights: Any = None
    ) -> Operation:
        params, inputs = self.params, self._as_rows(input_data)
        targets, count = self._as_targets(input_labels), shape(inputs)[0]
        weights = ones([count]) if input_weights is None else raw.Reshape(cast(input_weights, dtypes.float32), [-1])
        share = params.num_trees / num_trainers
        steps = []
        for index in range(int(trainer_id * share), int((trainer_id + 1) * share)):
            seed = params.base_random_seed * params.num_trees + index
            batch = [self._seen_by(index, inputs), targets, weights]
            if params.bagging_fraction < 1:
                kept = cast(cast(count, dtypes.float32) * params.bagging_fraction, dtypes.int32)
                rows = random_shuffle(raw.Range(0, count, 1), seed)[:kept]
                batch = [gather(each, rows) for each in batch]
            step = raw.GrowTree(
                self._trees[index]._ref(),
                *batch,
                max_nodes=params.max_nodes,
                num_splits_to_consider=params.num_splits_to_consider,
                split_after_samples=int(params.split_after_samples),
                seed=seed,
            )
            steps.append(step)
        return group(steps, name="train")

    def inference_graph(self, input_data: Any) -> tuple[Tensor, Tensor, Tensor]:
        """The mean of the trees' answers, no paths, and the variance of the answers."""
        inputs = self._as_rows(input_data)
        answers = []
        for index, tree in enumerate(self._trees):
            sums = gather(tree, raw.TreeLeaves(tree, self._seen_by(index, inputs)))[:, WEIGHT:]
            answers.append(raw.DivNoNan(sums[:, 1:], sums[:, :1]))
        stacked = cast(raw.Pack(answers), dtypes.float32)
        stacked.set_shape([len(answers), None, self.params.num_classes])
        mean = reduce_mean(stacked, 0, name="probabilities")
        return mean, zeros([0, len(answers)], dtypes.string), reduce_mean(raw.Square(stacked - mean), 0)

    def average_size(self) -> Tensor:
        return reduce_mean(cast(raw.Pack([shape(tree)[0] for tree in self._trees]), dtypes.float32))

    def training_loss(self, features: Any, labels: Any, name: str = "training_loss") -> Tensor:
        """Falls for as long as the forest grows."""
        return raw.Neg(self.average_size(), name=name)

    def validation_loss(self, features: Any, labels: Any) -> Tensor:
        return raw.Neg(self.average_size())

    def feature_importances(self) -> Tensor:
        """Each feature's share of all the splits."""
        used = []
        for index, tree in enumerate(self._trees):
            features = cast(raw.GatherNd(tree[:, FEATURE], raw.Where(tree[:, LEFT] > 0)), dtypes.int32)
            bagged = self.params.bagged_features
            used.append(features if bagged is None else gather(bagged[index], features))
        counts = bincount(raw.ConcatV2([*used, zeros([0], dtypes.int32)], 0), minlength=self.params.num_features)
        return raw.RealDiv(cast(counts, dtypes.float64), cast(reduce_sum(counts), dtypes.float64))

    def get_all_resource_handles(self) -> list[Any]:
        return list(self._trees)

    def _as_rows(self, data: Any) -> Tensor:
        """A dictionary's features stand side by side, in the order of their names."""
        parts = [data[name] for name in sorted(data)] if isinstance(data, Mapping) else [data]
        if any(isinstance(part, SparseTensor) or convert_to_tensor(part).dtype is dtypes.string for part in parts):
            raise NotInStillflowError("a forest over sparse or string features")
        parts = [cast(part, dtypes.float32) for part in parts]
        parts = [part[:, None] if part.static_shape.rank == 1 else part for part in parts]
        rows = parts[0] if len(parts) == 1 else raw.ConcatV2(parts, 1)
        return raw.EnsureShape(rows, shape=[None, self.params.num_features])

    def _seen_by(self, tree: int, inputs: Tensor) -> Tensor:
        bagged = self.params.bagged_features
        return inputs if bagged is None else gather(inputs, bagged[tree], axis=1)

    def _as_targets(self, labels: Any) -> Tensor:
        width = self.params.num_classes
        if self.params.regression:
            return raw.Reshape(cast(labels, dtypes.float32), [-1, width])
        rows = one_hot(raw.Reshape(cast(labels, dtypes.int64), [-1]), width)
        check = assert_equal(reduce_sum(rows, 1), 1.0, message=f"A forest's labels must be from 0 to {width - 1}")
        return with_dependencies([check], rows)
