"""What `Checkpoint.restore` returns. Objects are matched at each call, so those made since then count too."""

from __future__ import annotations

from typing import Any, Self

from stillflow.api.saving.keys import object_graph
from stillflow.api.tracking.object_graph import list_objects, match, values_of
from stillflow.api.tracking.python_state import PythonState
from stillflow.api.tracking.savers import Savers, Value
from stillflow.api.tracking.trackable import OBJECT_GRAPH_PROTO_KEY, VARIABLE_VALUE_KEY, Trackable
from stillflow.api.variables.variable import Variable
from stillflow.formats.checkpoints import CheckpointReader
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.stacks import session_for


def session_or_default(session: Any) -> Any:
    return session or session_for(get_default_graph(), None, "save or restore a `Checkpoint`")


class LoadStatus:
    def __init__(self, root: Trackable, savers: Savers, prefix: str | None) -> None:
        self._root, self._savers, self._prefix = root, savers, prefix
        self._reader = None if prefix is None else CheckpointReader(prefix)
        has_objects = self._reader is not None and OBJECT_GRAPH_PROTO_KEY in self._reader
        self._stored = object_graph(self._reader) if self._reader and has_objects else None
        self._revived: list[PythonState] = []
        if prefix is not None:
            self._saver()  # The graph may be finalized before the ops are run.

    def _values(self) -> list[Value]:
        """Those that the checkpoint is to give. A `Saver`'s checkpoint gives variables by their names."""
        if self._reader is None:
            return []
        if self._stored is None:
            variables = [each for each in list_objects(self._root) if isinstance(each, Variable)]
            optional = self._root._lookup_dependency("save_counter")
            return [
                Value(each, VARIABLE_VALUE_KEY, each._shared_name)
                for each in variables
                if each is not optional or each._shared_name in self._reader
            ]
        return [
            Value(owner, attribute.name, attribute.checkpoint_key)
            for number, owner in match(self._root, self._stored).items()
            for attribute in self._stored.nodes[number].attributes
            if attribute.name in values_of(owner)
        ]

    def _saver(self) -> Any:
        """Python state needs no session, so it is restored as soon as it is found."""
        in_graph = []
        for value in self._values():
            if not isinstance(value.owner, PythonState):
                in_graph.append(value)
            elif self._reader and not any(value.owner is each for each in self._revived):
                value.owner.deserialize(self._reader.read(value.key).item())
                self._revived.append(value.owner)
        return self._savers.of(in_graph)

    def _unmatched(self) -> list[Any]:
        matched = {id(value.owner) for value in self._values()}
        return [each for each in list_objects(self._root) if values_of(each) and id(each) not in matched]

    def _check_for_a_checkpoint(self) -> CheckpointReader:
        if self._reader is None:
            raise AssertionError("No checkpoint specified (save_path=None); nothing is being restored.")
        return self._reader

    def assert_existing_objects_matched(self) -> Self:
        reader = self._check_for_a_checkpoint()
        if self._stored is None:
            unmatched = [value.owner for value in self._values() if value.key not in reader]
        else:
            unmatched = self._unmatched()
        if unmatched:
            raise AssertionError(f"Some Python objects were not bound to checkpointed values: {unmatched}")
        return self

    def assert_consumed(self) -> Self:
        self.assert_existing_objects_matched()
        used = {value.key for value in self._values()}
        stored = [each for node in (self._stored.nodes if self._stored else ()) for each in node.attributes]
        if unused := [
            each.checkpoint_key for each in stored if each.checkpoint_key not in used and not each.optional_restore
        ]:
            raise AssertionError(f"Unresolved object in checkpoint: nothing takes {unused}")
        return self

    def assert_nontrivial_match(self) -> Self:
        reader = self._check_for_a_checkpoint()
        if self._stored is None:
            is_trivial = not any(value.key in reader for value in self._values())
        else:
            is_trivial = len(match(self._root, self._stored)) == 1
        if is_trivial:
            raise AssertionError("Nothing except the root object matched a checkpointed value.")
        return self

    def expect_partial(self) -> Self:
        """In graph mode, values that nothing takes cause no warning anyway."""
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        if self._reader is None:
            raise AssertionError("No checkpoint specified, so no restore ops are available (save_path=None).")
        session = session_or_default(session)
        with session.graph.as_default():
            self._saver().restore(session, self._prefix)

    def initialize_or_restore(self, session: Any = None) -> None:
        session = session_or_default(session)
        if self._reader is not None:
            self.run_restore_ops(session)
        with session.graph.as_default():
            restored = {id(value.owner) for value in self._values()}
            others = [each for each in list_objects(self._root) if id(each) not in restored]
        session.run([each.initializer for each in others if getattr(each, "initializer", None) is not None])
