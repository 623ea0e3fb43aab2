"""Running tensors in a session of their own."""

from collections.abc import Iterable
from typing import Any

from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.queues.coordinator import Coordinator
from stillflow.api.queues.runners import start_queue_runners
from stillflow.api.saving.saver import Saver
from stillflow.api.variables.initialization import global_variables, global_variables_initializer
from stillflow.runtime.session import Session


def run_feeds(output_dict: dict[Any, Any], feed_dicts: Iterable[Any], restore_checkpoint_path: Any = None) -> list[Any]:
    """The results for each feed, with the variables restored or else initialised."""
    if not output_dict:
        raise ValueError(f"output_dict is invalid: {output_dict}.")
    if not feed_dicts:
        raise ValueError(f"feed_dicts is invalid: {feed_dicts}.")
    graph = next(iter(output_dict.values())).graph
    with graph.as_default(), Session() as session:
        if restore_checkpoint_path and global_variables():
            Saver().restore(session, restore_checkpoint_path)
        else:
            session.run(global_variables_initializer())
        session.run(Scaffold.default_local_init_op())
        coordinator = Coordinator()
        threads = start_queue_runners(session, coordinator)
        try:
            return [session.run(output_dict, feeds) for feeds in feed_dicts]
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


def run_n(
    output_dict: dict[Any, Any], feed_dict: Any = None, restore_checkpoint_path: Any = None, n: int = 1
) -> list[Any]:
    return run_feeds(output_dict, [feed_dict] * n, restore_checkpoint_path)


def infer(restore_checkpoint_path: Any, output_dict: dict[Any, Any], feed_dict: Any = None) -> Any:
    return run_feeds(output_dict, [feed_dict], restore_checkpoint_path)[0]
