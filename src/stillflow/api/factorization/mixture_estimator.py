"""`GMM`, on `contrib.learn`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stillflow.api.factorization.first_centers import InitializeClustersHook
from stillflow.api.factorization.kmeans_estimator import counted_step, points_of
from stillflow.api.factorization.mixtures import GmmAlgorithm, gmm
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.summary.summaries import scalar


class GMM(Estimator):
    SCORES, LOG_LIKELIHOOD, ASSIGNMENTS = "scores", "loss", "assignments"

    def __init__(
        self,
        num_clusters: int,
        model_dir: Any = None,
        random_seed: int = 0,
        params: str = "wmc",
        initial_clusters: Any = "random",
        covariance_type: str = "full",
        config: Any = None,
    ) -> None:
        def model_fn(features: Any, labels: Any, mode: str, config: Any) -> ModelFnOps:
            if labels is not None:
                raise ValueError("GMM takes no labels")
            graph = gmm(points_of(features), initial_clusters, num_clusters, random_seed, covariance_type, params)
            loss, scores, ((assignments,),), train_op, init_op, is_ready = graph
            scalar("loss", loss)
            hooks = [InitializeClustersHook(init_op, is_ready, config.is_chief)]
            predictions, metrics = {self.ASSIGNMENTS: assignments}, {self.SCORES: scores}
            return ModelFnOps(mode, predictions, loss, counted_step(train_op, loss), metrics, training_hooks=hooks)

        super().__init__(model_fn, model_dir, config)

    def predict_assignments(self, input_fn: Any = None, batch_size: Any = None, outputs: Any = None) -> Iterator[Any]:
        results = self.predict(input_fn=input_fn, batch_size=batch_size, outputs=outputs)
        return (result[self.ASSIGNMENTS] for result in results)

    def score(self, input_fn: Any = None, batch_size: Any = None, steps: int | None = None) -> Any:
        return self.evaluate(input_fn=input_fn, batch_size=batch_size, steps=steps)[self.LOG_LIKELIHOOD]

    def weights(self) -> np.ndarray:
        return self.get_variable_value(GmmAlgorithm.CLUSTERS_WEIGHT)

    def clusters(self) -> np.ndarray:
        return self.get_variable_value(GmmAlgorithm.CLUSTERS_VARIABLE)[:, 0]

    def covariances(self) -> np.ndarray:
        return self.get_variable_value(GmmAlgorithm.CLUSTERS_COVS_VARIABLE)
