"""`slim.learning`: a training loop under a `Supervisor`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.cluster.sync_replicas import SyncReplicasOptimizer
from stillflow.api.control_flow.ordering import group
from stillflow.api.monitored import train_ops
from stillflow.api.monitored.supervisor import USE_DEFAULT, Supervisor, is_default
from stillflow.api.monitored.train_ops import Pairs
from stillflow.api.platform import logs
from stillflow.api.profiling.timeline import Timeline
from stillflow.api.saving.saver import Saver
from stillflow.api.summary import summaries
from stillflow.api.train.global_step import get_or_create_global_step
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.variables import initialization
from stillflow.formats import messages
from stillflow.formats.atomic import write_atomically
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.conversion import constant
from stillflow.graph.errors import AbortedError, OutOfRangeError
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import Tensor, raw
from stillflow.runtime.session import Session


def add_gradients_summaries(grads_and_vars: Pairs) -> list[Tensor]:
    return train_ops.summarize_gradients_as(grads_and_vars, "/")


def create_train_op(
    total_loss: Tensor,
    optimizer: Optimizer,
    global_step: Any = USE_DEFAULT,
    update_ops: Iterable[Any] | None = None,
    variables_to_train: Any = None,
    clip_gradient_norm: float = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = Optimizer.GATE_OP,
    aggregation_method: int | None = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: dict[Any, Any] | None = None,
    check_numerics: bool = True,
) -> Tensor:
    def transform(pairs: Pairs) -> Pairs:
        if gradient_multipliers:
            with name_scope("multiply_grads"):
                pairs = train_ops.multiply_gradients(pairs, gradient_multipliers)
        if clip_gradient_norm > 0:
            with name_scope("clip_grads"):
                pairs = train_ops.clip_gradient_norms(pairs, clip_gradient_norm)
        return pairs

    return train_ops.create_train_op(
        total_loss,
        optimizer,
        global_step,
        update_ops,
        variables_to_train,
        transform,
        summarize_gradients,
        gate_gradients,
        aggregation_method,
        colocate_gradients_with_ops,
        check_numerics,
    )


def train_step(sess: Session, train_op: Any, global_step: Any, train_step_kwargs: dict[str, Any]) -> tuple[Any, bool]:
    """Takes one step, and returns the loss and whether to stop."""
    started = time.time()
    is_traced = "should_trace" in train_step_kwargs and sess.run(train_step_kwargs["should_trace"])
    options = messages.RunOptions(trace_level=messages.RunOptions.FULL_TRACE) if is_traced else None
    metadata = messages.RunMetadata() if is_traced else None
    loss, step = sess.run([train_op, global_step], options=options, run_metadata=metadata)
    seconds = time.time() - started
    if metadata is not None:
        trace = Timeline(metadata.step_stats).generate_chrome_trace_format()
        write_atomically(os.path.join(local_path(train_step_kwargs["logdir"]), f"tf_trace-{step}.json"), trace.encode())
        if "summary_writer" in train_step_kwargs:
            train_step_kwargs["summary_writer"].add_run_metadata(metadata, f"run_metadata-{step}")
    if "should_log" in train_step_kwargs and sess.run(train_step_kwargs["should_log"]):
        logs.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, seconds)
    return loss, "should_stop" in train_step_kwargs and sess.run(train_step_kwargs["should_stop"])


def _default_step_kwargs(global_step: Any, number_of_steps: int | None, log_every_n_steps: int) -> dict[str, Any]:
    with name_scope("train_step"):
        kwargs = {"should_stop": raw.GreaterEqual(global_step, number_of_steps) if number_of_steps else constant(False)}
        if log_every_n_steps > 0:
            kwargs["should_log"] = raw.Equal(raw.FloorMod(global_step, log_every_n_steps), 0)
    return kwargs


def train(
    train_op: Any,
    logdir: AnyPath | None,
    train_step_fn: Callable[..., tuple[Any, bool]] = train_step,
    train_step_kwargs: Any = USE_DEFAULT,
    log_every_n_steps: int = 1,
    graph: Graph | None = None,
    master: str = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = USE_DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = USE_DEFAULT,
    init_fn: Callable[[Session], object] | None = None,
    ready_op: Any = USE_DEFAULT,
    summary_op: Any = USE_DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = USE_DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Callable[[Session], Any] | None = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Trains until the global step reaches `number_of_steps` or the input ends, and returns the last loss."""
    if train_op is None:
        raise ValueError("train_op cannot be None.")
    needing_logdir = {
        "summary_op": not is_default(summary_op),
        "saver": saver is not None,
        "trace_every_n_steps": trace_every_n_steps is not None,
    }
    for name, is_given in needing_logdir.items():
        if is_given and logdir is None:
            raise ValueError(f"Cannot provide {name} because logdir=None")
    if sync_optimizer is not None and startup_delay_steps > 0:
        raise ValueError("startup_delay_steps must be zero when sync_optimizer is supplied.")
    if number_of_steps is not None and number_of_steps <= 0:
        raise ValueError("`number_of_steps` must be either None or a positive number.")
    synced = [] if sync_optimizer is None else sync_optimizer if isinstance(sync_optimizer, list) else [sync_optimizer]
    if not all(isinstance(each, SyncReplicasOptimizer) for each in synced):
        raise ValueError("`sync_optimizer` must be a tf.train.SyncReplicasOptimizer.")

    with (graph or get_default_graph()).as_default():
        if global_step is None:
            global_step = get_or_create_global_step()
        saver = saver or Saver()
        with name_scope("init_ops"):
            if is_default(init_op):
                init_op = initialization.global_variables_initializer()
            if is_default(local_init_op):
                local_init_op = group(initialization.local_variables_initializer(), initialization.tables_initializer())
            sync_hooks = [optimizer.make_session_run_hook(is_chief) for optimizer in synced]
            for hook in sync_hooks:
                hook.begin()
        if is_default(train_step_kwargs):
            train_step_kwargs = _default_step_kwargs(global_step, number_of_steps, log_every_n_steps)
            if is_chief and trace_every_n_steps is not None:
                should_trace = raw.Equal(raw.FloorMod(global_step, trace_every_n_steps), 0)
                train_step_kwargs.update(should_trace=should_trace, logdir=logdir)
        supervisor = Supervisor(
            ready_op=ready_op,
            is_chief=is_chief,
            init_op=init_op,
            init_feed_dict=init_feed_dict,
            local_init_op=local_init_op,
            logdir=logdir,
            summary_op=summaries.merge_all() if is_default(summary_op) else summary_op,
            saver=saver,
            global_step=global_step,
            save_summaries_secs=save_summaries_secs,
            save_model_secs=save_interval_secs,
            summary_writer=summary_writer,
            init_fn=init_fn,
        )
    if supervisor.summary_writer is not None:
        train_step_kwargs["summary_writer"] = supervisor.summary_writer

    loss = None
    while True:
        try:
            with supervisor.managed_session(master, session_config, False, close_summary_writer=False) as session:
                logs.info("Starting Session.")
                session = session_wrapper(session) if session_wrapper else session
                if is_chief and logdir:
                    supervisor.start_standard_services(session)
                while not is_chief and session.run(global_step) < min(startup_delay_steps, number_of_steps or 2**62):
                    time.sleep(1)
                threads = supervisor.start_queue_runners(session)
                for hook in sync_hooks:
                    hook.after_create_session(session, supervisor.coord)
                try:
                    should_stop = False
                    while not (should_stop or supervisor.should_stop()):
                        loss, should_stop = train_step_fn(session, train_op, global_step, train_step_kwargs)
                except OutOfRangeError as error:
                    logs.info("Caught OutOfRangeError. Stopping Training. %s", error)
                try:  # The threads end first, so that no periodic save runs beside the last one.
                    supervisor.stop(threads, close_summary_writer=False, ignore_live_threads=ignore_live_threads)
                finally:
                    if is_chief and logdir:
                        logs.info("Finished training! Saving model to disk.")
                        saver.save(session, supervisor.save_path, global_step=global_step)
                supervisor.stop(ignore_live_threads=ignore_live_threads)
            return loss
        except AbortedError:
            logs.info("Retrying training!")
