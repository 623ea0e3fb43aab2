"""`Scaffold`: the ops that bring a model into a usable state, given or made on demand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from stillflow.api.array.joining import concat
from stillflow.api.control_flow.ordering import group
from stillflow.api.monitored import resources
from stillflow.api.platform import logs
from stillflow.api.saving.saver import Saver
from stillflow.api.summary.summaries import merge_all
from stillflow.api.variables import initialization
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection, get_default_graph
from stillflow.ops import Operation, Tensor


def _default_init_op() -> Operation:
    shared = resources.shared_resources()
    return group(initialization.global_variables_initializer(), resources.initialize_resources(shared))


def _report_uninitialized(variables: list[Any] | None, resource_list: list[Any] | None) -> Tensor:
    missing_variables = initialization.report_uninitialized_variables(variables)
    return concat([missing_variables, resources.report_uninitialized_resources(resource_list)], 0)


def _default_ready_for_local_init_op() -> Tensor:
    return _report_uninitialized(initialization.global_variables(), resources.shared_resources())


def _part(name: str) -> Any:
    return property(lambda scaffold: getattr(scaffold, f"_{name}"))


class Scaffold:
    """`finalize` fills each part that was not given from its collection, or else makes it."""

    init_op = _part("init_op")
    init_feed_dict = _part("init_feed_dict")
    init_fn = _part("init_fn")
    ready_op = _part("ready_op")
    ready_for_local_init_op = _part("ready_for_local_init_op")
    local_init_op = _part("local_init_op")
    summary_op = _part("summary_op")
    saver = _part("saver")

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Any], object] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
    ) -> None:
        if not isinstance(copy_from_scaffold, Scaffold | None):
            raise TypeError("copy_from_scaffold is not a Scaffold instance.")

        def given_or_copied(value: Any, name: str) -> Any:
            return getattr(copy_from_scaffold, name, None) if value is None else value

        self._init_op = given_or_copied(init_op, "init_op")
        self._init_feed_dict = given_or_copied(init_feed_dict, "init_feed_dict")
        self._ready_op = given_or_copied(ready_op, "ready_op")
        self._ready_for_local_init_op = given_or_copied(ready_for_local_init_op, "ready_for_local_init_op")
        self._local_init_op = given_or_copied(local_init_op, "local_init_op")
        self._summary_op = given_or_copied(summary_op, "summary_op")
        self._saver = given_or_copied(saver, "saver")
        self._user_init_fn = given_or_copied(init_fn, "_user_init_fn")
        self._init_fn = self._user_init_fn and (lambda session: self._user_init_fn(self, session))

    def finalize(self) -> Self:
        """Also finalizes the default graph."""
        defaults: list[tuple[str, str, Callable[[], Any]]] = [
            ("init_op", GraphKeys.INIT_OP, _default_init_op),
            ("ready_op", GraphKeys.READY_OP, lambda: _report_uninitialized(None, None)),
            ("ready_for_local_init_op", GraphKeys.READY_FOR_LOCAL_INIT_OP, _default_ready_for_local_init_op),
            ("local_init_op", GraphKeys.LOCAL_INIT_OP, Scaffold.default_local_init_op),
            ("summary_op", GraphKeys.SUMMARY_OP, merge_all),
            ("saver", GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True)),
        ]
        for name, key, make in defaults:
            if getattr(self, name) is None:
                setattr(self, f"_{name}", Scaffold.get_or_default(name, key, make))
        self._saver.build()
        get_default_graph().finalize()
        logs.info("Graph was finalized.")
        return self

    @staticmethod
    def get_or_default(arg_name: str, collection_key: str, default_constructor: Callable[[], Any]) -> Any:
        collected = get_collection(collection_key)
        if len(collected) > 1:
            raise RuntimeError(
                f'More than one item in the collection "{collection_key}". '
                f"Say which one to use with tf.train.Scaffold({arg_name}=...)."
            )
        if collected:
            return collected[0]
        made = default_constructor()
        if made is not None:
            add_to_collection(collection_key, made)
        return made

    @staticmethod
    def default_local_init_op() -> Operation:
        return group(
            initialization.local_variables_initializer(),
            initialization.tables_initializer(),
            resources.initialize_resources(resources.local_resources()),
        )
