"""`SyncReplicasOptimizer`: one update from the mean gradient of several workers.

Each worker adds its gradients to accumulators beside the variables, and waits for a token. A thread of the chief takes
the means, applies them, and hands out tokens that hold the new step. A gradient of an earlier step is dropped.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import Any

from stillflow.api.control_flow.ordering import group, no_op
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.queues.meeting_points import ConditionalAccumulator, SparseConditionalAccumulator
from stillflow.api.queues.queues import FIFOQueue
from stillflow.api.queues.runners import QueueRunner
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.initialization import global_variables, report_uninitialized_variables
from stillflow.api.variables.variable import Variable
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import colocate_with, control_dependencies, device, name_scope
from stillflow.ops import Operation, Tensor, raw


class _Unjoined:
    """A coordinator that will not wait for the threads that it is shown."""

    def __init__(self, coord: Any) -> None:
        self._coord = coord

    def register_thread(self, thread: threading.Thread) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coord, name)


class _UpdateRunner(QueueRunner):
    """At the end it waits for gradients that never come, until its session closes. A join would only time out."""

    def create_threads(
        self, sess: Any, coord: Any = None, daemon: bool = False, start: bool = False
    ) -> list[threading.Thread]:
        unjoined: Any = coord and _Unjoined(coord)
        return super().create_threads(sess, unjoined, True, start)


class SyncReplicasOptimizer(Optimizer):
    """Not a `WrappingOptimizer`, since GPflow checks the direct base of each optimizer in `tf.train`."""

    def __init__(
        self,
        opt: Any,
        replicas_to_aggregate: int,
        total_num_replicas: int | None = None,
        variable_averages: Any = None,
        variables_to_average: Any = None,
        use_locking: bool = False,
        name: str = "sync_replicas",
    ) -> None:
        super().__init__(use_locking, name)
        self._opt, self._replicas_to_aggregate = opt, replicas_to_aggregate
        self._total_num_replicas = replicas_to_aggregate if total_num_replicas is None else total_num_replicas
        self._variable_averages, self._variables_to_average = variable_averages, variables_to_average
        self._tokens_per_step = max(self._total_num_replicas, replicas_to_aggregate)
        self._gradients_applied = False

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        return self._opt.compute_gradients(loss, *args, **kwargs)

    def get_slot(self, var: Any, name: str) -> Any:
        return self._opt.get_slot(var, name)

    def get_slot_names(self) -> list[str]:
        return self._opt.get_slot_names()

    def variables(self) -> list[Any]:
        return self._opt.variables()

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Any:
        """The worker's step, which ends when it has a token."""
        pairs = list(grads_and_vars)
        if not pairs:
            raise ValueError("Must supply at least one variable")
        if global_step is None:
            raise ValueError("Global step is required to check staleness")
        self._global_step, dtype = global_step, global_step.dtype.base_dtype
        with colocate_with(no_op()):  # A device setter gives that op to the worker, and a variable to a server.
            local = [GraphKeys.LOCAL_VARIABLES]
            self._local_step = Variable(0, False, local, dtype=dtype, name="sync_rep_local_step")
        self.local_step_init_op = assign(self._local_step, global_step)
        self.ready_for_local_init_op = report_uninitialized_variables(global_variables())
        with name_scope(None, self._name):
            contributions, means, starts = zip(*(self._accumulate(*pair) for pair in pairs if pair[0] is not None))
            with device(global_step.device), name_scope(""):
                update = self._opt.apply_gradients(means, global_step)
                self._sync_token_queue = FIFOQueue(-1, dtype, (), name="sync_token_q", shared_name="sync_token_q")
                # A runner closes its queue when it stops, and the other workers still need the real one.
                to_close = FIFOQueue(1, dtype, (), name="dummy_queue")
                with control_dependencies(contributions):
                    token = self._sync_token_queue.dequeue()
                step = assign(self._local_step, token)
                with control_dependencies([update]):
                    release = self._give_tokens(self._tokens_per_step)
                if self._variable_averages is not None:
                    with control_dependencies([release]):
                        release = self._variable_averages.apply(self._variables_to_average)
            self._chief_queue_runner = _UpdateRunner(to_close, [release])
            self.chief_init_op = group(self.local_step_init_op, *starts)
        self._gradients_applied = True
        return step

    def _accumulate(self, gradient: Any, variable: Any) -> tuple[Operation, tuple[Any, Any], Operation]:
        """The op that adds a gradient, the mean with its variable, and the op that sets the first step."""
        shared_name, count = f"{variable.name}/grad_accum", self._replicas_to_aggregate
        with device(variable.device):
            if isinstance(gradient, IndexedSlices):
                sparse = SparseConditionalAccumulator(gradient.dtype, (), shared_name)
                added = sparse.apply_indexed_slices_grad(gradient, self._local_step)
                mean = sparse.take_indexed_slices_grad(count)
                return added, (mean, variable), sparse.set_global_step(self._global_step)
            if not isinstance(gradient, Tensor):
                raise ValueError(f"Unknown grad type: {gradient!r}")
            dense = ConditionalAccumulator(gradient.dtype, variable.get_shape(), shared_name)
            added = dense.apply_grad(gradient, self._local_step)
            return added, (dense.take_grad(count), variable), dense.set_global_step(self._global_step)

    def _give_tokens(self, count: int) -> Operation:
        return self._sync_token_queue.enqueue_many((raw.Fill([count], self._global_step),))

    def _check_applied(self, method: str) -> None:
        if not self._gradients_applied:
            raise ValueError(f"{method} should be called after apply_gradients().")

    def get_chief_queue_runner(self) -> QueueRunner:
        self._check_applied("get_chief_queue_runner()")
        return self._chief_queue_runner

    def get_init_tokens_op(self, num_tokens: int = -1) -> Operation:
        """With fewer workers than gradients to a step, each must be let through more than once."""
        self._check_applied("get_init_tokens_op()")
        needed = self._replicas_to_aggregate - self._total_num_replicas
        if num_tokens == -1:
            num_tokens = self._replicas_to_aggregate
        elif num_tokens < needed:
            raise ValueError(f"Too few tokens to finish the first step: {num_tokens} (given) vs {needed} (needed)")
        if num_tokens <= 0:
            return no_op(name="no_init_tokens")
        with device(self._global_step.device), name_scope(""):
            return self._give_tokens(num_tokens)

    def make_session_run_hook(self, is_chief: bool, num_tokens: int = -1) -> SessionRunHook:
        return SyncReplicasHook(self, is_chief, num_tokens)


class SyncReplicasHook(SessionRunHook):
    def __init__(self, sync_optimizer: SyncReplicasOptimizer, is_chief: bool, num_tokens: int) -> None:
        self._sync_optimizer, self._is_chief, self._num_tokens = sync_optimizer, is_chief, num_tokens

    def begin(self) -> None:
        optimizer = self._sync_optimizer
        if not optimizer._gradients_applied:
            raise ValueError("SyncReplicasOptimizer.apply_gradient should be called before using the hook.")
        self._init_tokens_op = optimizer.get_init_tokens_op(self._num_tokens) if self._is_chief else None

    def after_create_session(self, session: Any, coord: Any) -> None:
        optimizer = self._sync_optimizer
        if len(missing := session.run(optimizer.ready_for_local_init_op)):
            raise RuntimeError(f"Init operations did not make model ready for SyncReplicasOptimizer: {missing}")
        session.run(optimizer.chief_init_op if self._is_chief else optimizer.local_step_init_op)
        if self._is_chief:
            session.run(self._init_tokens_op)
            optimizer.get_chief_queue_runner().create_threads(session, coord=coord, daemon=True, start=True)
