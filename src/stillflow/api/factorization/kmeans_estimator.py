"""`KMeansClustering`, on `tf.estimator`."""

from collections.abc import Iterator
from typing import Any

from stillflow.api.array.joining import concat
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.estimator.estimator import Estimator, InputFn
from stillflow.api.estimator.export.outputs import PredictOutput
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.factorization import kmeans
from stillflow.api.factorization.first_centers import InitializeClustersHook
from stillflow.api.feature_columns.models import input_layer
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.metrics.means import mean
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunHook
from stillflow.api.summary.summaries import scalar
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.assignments import assign_add
from stillflow.ops import Tensor


def points_of(features: Any, feature_columns: Any = None) -> Any:
    """One matrix, from a dict's columns in the order of their names."""
    if not isinstance(features, dict):
        return features
    if feature_columns:
        return input_layer(features, feature_columns)
    return concat([features[key] for key in sorted(features)], 1)


def counted_step(train_op: Any, loss: Tensor) -> Tensor:
    return with_dependencies([train_op, assign_add(get_global_step(), 1)], loss)


class _StopWhenSettledHook(SessionRunHook):
    def __init__(self, loss: Tensor, tolerance: float) -> None:
        self._loss, self._tolerance = loss, tolerance
        self._last: float | None = None

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(self._loss)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        last, self._last = self._last, run_values.results
        if last and abs(run_values.results - last) / (1 + abs(last)) < self._tolerance:
            run_context.request_stop()


class KMeansClustering(Estimator):
    SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE = kmeans.SQUARED_EUCLIDEAN_DISTANCE, kmeans.COSINE_DISTANCE
    RANDOM_INIT, KMEANS_PLUS_PLUS_INIT = kmeans.RANDOM_INIT, kmeans.KMEANS_PLUS_PLUS_INIT
    SCORE, CLUSTER_INDEX, ALL_DISTANCES = "score", "cluster_index", "all_distances"
    CLUSTER_CENTERS_VAR_NAME = kmeans.CLUSTERS_VAR_NAME

    def __init__(
        self,
        num_clusters: Any,
        model_dir: Any = None,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        random_seed: int = 0,
        use_mini_batch: bool = True,
        mini_batch_steps_per_iteration: int = 1,
        kmeans_plus_plus_num_retries: int = 2,
        relative_tolerance: float | None = None,
        config: Any = None,
        feature_columns: Any = None,
    ) -> None:
        kmeans.check_choices(initial_clusters, (self.RANDOM_INIT, self.KMEANS_PLUS_PLUS_INIT), distance_metric)

        def model_fn(features: Any, mode: str, config: Any) -> EstimatorSpec:
            points = points_of(features, feature_columns)
            model = kmeans.KMeans(
                points,
                num_clusters,
                initial_clusters,
                distance_metric,
                use_mini_batch,
                mini_batch_steps_per_iteration=mini_batch_steps_per_iteration,
                random_seed=random_seed,
                kmeans_plus_plus_num_retries=kmeans_plus_plus_num_retries,
            )
            (distances,), (indices,), (scores,), is_ready, init_op, train_op = model.training_graph()
            loss = reduce_sum(scores)
            scalar("loss/raw", loss)
            hooks: list[SessionRunHook] = [InitializeClustersHook(init_op, is_ready, config.is_chief)]
            if relative_tolerance is not None:
                hooks.append(_StopWhenSettledHook(loss, relative_tolerance))
            predictions = {self.ALL_DISTANCES: distances, self.CLUSTER_INDEX: indices}
            served = predictions | {"serving_default": indices}
            return EstimatorSpec(
                mode,
                predictions,
                loss,
                counted_step(train_op, loss),
                {self.SCORE: mean(loss)},
                {key: PredictOutput(value) for key, value in served.items()},
                training_hooks=hooks,
            )

        super().__init__(model_fn, model_dir, config)

    def predict_cluster_index(self, input_fn: InputFn) -> Iterator[Any]:
        return self._predict_one_key(input_fn, self.CLUSTER_INDEX)

    def transform(self, input_fn: InputFn) -> Iterator[Any]:
        """Each point's distances to all centres."""
        return self._predict_one_key(input_fn, self.ALL_DISTANCES)

    def score(self, input_fn: InputFn) -> Any:
        """The sum of the distances to the nearest centres, over one batch."""
        return self.evaluate(input_fn, steps=1)[self.SCORE]

    def cluster_centers(self) -> Any:
        return self.get_variable_value(self.CLUSTER_CENTERS_VAR_NAME)

    def _predict_one_key(self, input_fn: InputFn, predict_key: str) -> Iterator[Any]:
        return (result[predict_key] for result in self.predict(input_fn, [predict_key]))
