"""The `Saver`s behind a `tf.train.Checkpoint`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stillflow.api.control_flow.ordering import no_op
from stillflow.api.saving.saveables import SaveableObject, SaveSpec, saveable_objects_for_op
from stillflow.api.saving.saver import Saver
from stillflow.api.tracking.object_graph import ObjectGraph, values_of
from stillflow.api.tracking.trackable import OBJECT_GRAPH_PROTO_KEY, Trackable
from stillflow.api.variables.variable import Variable
from stillflow.formats import messages
from stillflow.graph.conversion import constant
from stillflow.graph.scopes import get_default_graph, init_scope, name_scope
from stillflow.ops import Tensor


class Value(NamedTuple):
    owner: Any
    attribute: str
    key: str


class _Description(SaveableObject):
    """The object graph, which is stored with the values and read with no op."""

    def __init__(self, serialized: bytes) -> None:
        tensor = constant(serialized)
        super().__init__(tensor, [SaveSpec(tensor, "", OBJECT_GRAPH_PROTO_KEY)], OBJECT_GRAPH_PROTO_KEY)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        return no_op()


class Savers:
    """One for each set of values, so that saving or restoring again adds nothing to the graph."""

    def __init__(self) -> None:
        self._built: dict[Any, tuple[Saver, list[Value]]] = {}  # The values are kept so that their ids stay theirs.

    def for_saving(self, root: Trackable) -> Saver:
        graph, values = ObjectGraph(root), []
        for number, owner in enumerate(graph.objects):
            for attribute, own in values_of(owner).items():
                values.append(Value(owner, attribute, graph.key(number, attribute)))
                full_name = own._shared_name if isinstance(own, Variable) else ""
                graph.proto.nodes[number].attributes.add(
                    name=attribute, full_name=full_name, checkpoint_key=values[-1].key
                )
        return self.of(values, graph.proto.SerializeToString())

    def of(self, values: Iterable[Value], description: bytes | None = None) -> Saver:
        values = list(values)
        identity = get_default_graph(), description, *((id(owner), attribute, key) for owner, attribute, key in values)
        if identity not in self._built:
            with init_scope(), name_scope(None):
                saveables = [saveable for value in values for saveable in _saveables(value)]
                saveables += [] if description is None else [_Description(description)]
                saver = Saver(saveables, allow_empty=True, write_version=messages.SaverDef.V2)
            self._built[identity] = saver, values
        return self._built[identity][0]


def _saveables(value: Value) -> Iterable[SaveableObject]:
    own = values_of(value.owner)[value.attribute]
    return saveable_objects_for_op(own(name=value.key) if callable(own) else own, value.key)
