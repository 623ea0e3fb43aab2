"""`WALSMatrixFactorization`, on `contrib.learn`. It sweeps the rows until it has seen them all, then the columns."""

from collections.abc import Iterator, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import fill
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.ordering import group
from stillflow.api.factorization.wals import Update, WALSModel
from stillflow.api.gather.scatters import scatter_update
from stillflow.api.learn.estimator import Estimator
from stillflow.api.learn.keys import ModeKeys
from stillflow.api.learn.model_fn_ops import ModelFnOps
from stillflow.api.math.reductions import reduce_all
from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunHook
from stillflow.api.summary.summaries import scalar
from stillflow.api.train.global_step import get_global_step
from stillflow.api.variables.assignments import assign, assign_add
from stillflow.api.variables.variable import Variable
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int32
from stillflow.graph.scopes import control_dependencies, get_default_graph
from stillflow.ops import Operation, Tensor, raw


class SweepHook(SessionRunHook):
    """Adds the current side's train op to each step, and changes sides when a sweep is done."""

    def __init__(
        self,
        is_row_sweep_var: Any,
        is_sweep_done_var: Any,
        init_op: Any,
        row_prep_ops: Sequence[Any],
        col_prep_ops: Sequence[Any],
        row_train_op: Any,
        col_train_op: Any,
        switch_op: Any,
    ) -> None:
        self._is_row_sweep, self._is_done, self._switch_op = is_row_sweep_var, is_sweep_done_var, switch_op
        self._rows, self._cols = (row_prep_ops, row_train_op), (col_prep_ops, col_train_op)
        self._init_op, self._is_started = init_op, False

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._is_started = False

    def before_run(self, run_context: Any) -> SessionRunArgs:
        run = run_context.session.run
        if not self._is_started:
            run(self._init_op)
        if is_done := run(self._is_done):
            run(self._switch_op)
        prep_ops, train_op = self._rows if run(self._is_row_sweep) else self._cols
        if is_done or not self._is_started:
            for prep_op in prep_ops:
                run(prep_op)
        self._is_started = True
        return SessionRunArgs(train_op)


class StopAtSweepHook(SessionRunHook):
    def __init__(self, last_sweep: int) -> None:
        self._last_sweep = last_sweep

    def begin(self) -> None:
        name = WALSMatrixFactorization.COMPLETED_SWEEPS
        try:
            self._completed = get_default_graph().get_tensor_by_name(f"{name}:0")
        except KeyError:
            raise RuntimeError(f"{name} counter should be created to use _StopAtSweepHook.") from None

    def before_run(self, run_context: Any) -> SessionRunArgs:
        return SessionRunArgs(self._completed)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        if run_values.results >= self._last_sweep:
            run_context.request_stop()


def _loss(update: Update) -> Tensor:
    return update.unregularized_loss + update.regularization


class WALSMatrixFactorization(Estimator):
    """The features are some rows of the matrix and some rows of its transpose, as `SparseTensor`s."""

    INPUT_ROWS, INPUT_COLS, PROJECT_ROW = "input_rows", "input_cols", "project_row"
    PROJECTION_WEIGHTS, PROJECTION_RESULT = "projection_weights", "projection"
    COMPLETED_SWEEPS, LOSS, RWSE = "completed_sweeps", "WALS_loss", "WALS_RWSE"

    def __init__(
        self,
        num_rows: int,
        num_cols: int,
        embedding_dimension: int,
        unobserved_weight: Any = 0.1,
        regularization_coeff: Any = None,
        row_init: Any = "random",
        col_init: Any = "random",
        num_row_shards: int = 1,
        num_col_shards: int = 1,
        row_weights: Any = 1,
        col_weights: Any = 1,
        use_factors_weights_cache_for_training: bool = True,
        use_gramian_cache_for_training: bool = True,
        max_sweeps: int | None = None,
        model_dir: Any = None,
        config: Any = None,
    ) -> None:
        self._sizes, self._shards = (num_rows, num_cols), (num_row_shards, num_col_shards)
        self._max_sweeps = max_sweeps
        settings = embedding_dimension, unobserved_weight, regularization_coeff, row_init, col_init, *self._shards

        def model_fn(features: Any, labels: Any, mode: str) -> ModelFnOps:
            if labels is not None:
                raise ValueError("WALSMatrixFactorization takes no labels")
            caches = use_factors_weights_cache_for_training, use_gramian_cache_for_training
            used = (cache and mode == ModeKeys.TRAIN for cache in caches)
            model = WALSModel(*self._sizes, *settings, row_weights, col_weights, *used)
            rows, cols = features[self.INPUT_ROWS], features[self.INPUT_COLS]
            if mode == ModeKeys.TRAIN:
                return self._training(model, rows, cols)
            by_row, weights = convert_to_tensor(features[self.PROJECT_ROW]), features.get(self.PROJECTION_WEIGHTS)
            if mode == ModeKeys.EVAL:
                loss = cond(
                    by_row,
                    lambda: _loss(model.update_row_factors(rows)),
                    lambda: _loss(model.update_col_factors(cols, True)),
                )
                return ModelFnOps(mode, {}, loss)
            projection = cond(
                by_row,
                lambda: model.project_row_factors(rows, False, weights),
                lambda: model.project_col_factors(cols, True, weights),
            )
            return ModelFnOps(mode, {self.PROJECTION_RESULT: projection})

        super().__init__(model_fn, model_dir, config)

    def get_row_factors(self) -> list[Any]:
        return [self.get_variable_value(f"row_factors_shard_{i}") for i in range(self._shards[0])]

    def get_col_factors(self) -> list[Any]:
        return [self.get_variable_value(f"col_factors_shard_{i}") for i in range(self._shards[1])]

    def get_projections(self, input_fn: Any) -> Iterator[Any]:
        return (result[self.PROJECTION_RESULT] for result in self.predict(input_fn=input_fn))

    def _training(self, model: WALSModel, rows: Any, cols: Any) -> ModelFnOps:
        is_row_sweep = Variable(True, False, name="is_row_sweep")
        is_done, completed = (
            Variable(False, False, name="is_sweep_done"),
            Variable(0, False, name=self.COMPLETED_SWEEPS),
        )
        loss, error = Variable(0.0, False, name=self.LOSS), Variable(0.0, False, name=self.RWSE)
        for name, value in ("loss", loss), ("root_weighted_squared_error", error), ("completed_sweeps", completed):
            scalar(name, value)
        seen = [
            Variable(fill([size], False), False, name=f"processed_{side}")
            for size, side in zip(self._sizes, ("rows", "cols"))
        ]

        def step(update: Update, entries: Any, seen: Variable) -> Operation:
            notes = assign(loss, _loss(update)), assign(error, raw.Sqrt(update.unregularized_loss / update.sum_weights))
            with control_dependencies([update.update_op, *notes]):
                ids = entries.indices[:, 0]
                has_seen_all = reduce_all(scatter_update(seen, ids, raw.Fill(raw.Shape(ids), True)))
            return group(assign(is_done, has_seen_all), assign_add(completed, cast(has_seen_all, int32)))

        sweeps = SweepHook(
            is_row_sweep,
            is_done,
            model.worker_init,
            [model.row_update_prep_gramian_op, model.initialize_row_update_op],
            [model.col_update_prep_gramian_op, model.initialize_col_update_op],
            step(model.update_row_factors(rows), rows, seen[0]),
            step(model.update_col_factors(cols, True), cols, seen[1]),
            group(assign(is_row_sweep, raw.LogicalNot(is_row_sweep)), [side.initializer for side in seen]),
        )
        hooks = [sweeps] if self._max_sweeps is None else [sweeps, StopAtSweepHook(self._max_sweeps)]
        return ModelFnOps(ModeKeys.TRAIN, {}, loss, assign_add(get_global_step(), 1), training_hooks=hooks)
