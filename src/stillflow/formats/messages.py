"""TensorFlow's protobuf messages, as attributes of this module.

Every top-level name in protos/ is here: messages (`GraphDef`), enums (`DataType`) and their values (`DT_FLOAT`).
They live in a pool of their own, so that TensorFlow and TensorBoard can define the same names in this process.
"""

from __future__ import annotations

import copyreg
import functools
from collections.abc import Iterator
from importlib import resources
from typing import Any

import numpy as np
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import DecodeError, Message

from stillflow.formats.downloads import mistaken_contents

_POOL = descriptor_pool.DescriptorPool()


@functools.cache
def _message_class(full_name: str) -> Any:
    descriptor = _POOL.FindMessageTypeByName(full_name)
    message_class = message_factory.GetMessageClass(descriptor)
    copyreg.pickle(message_class, _reduce)
    for nested in descriptor.nested_types:
        setattr(message_class, nested.name, _message_class(nested.full_name))
    return message_class


def _reduce(message: Message) -> tuple[Any, ...]:
    return _unpickle, (message.DESCRIPTOR.full_name, message.SerializeToString())


def _unpickle(full_name: str, data: bytes) -> Any:
    """Users' pickles name this function, so it must keep its name and place."""
    return _message_class(full_name).FromString(data)


def _load() -> dict[str, Any]:
    _POOL.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)
    _message_class("google.protobuf.Any")
    shipped = resources.files("stillflow.formats") / "protos" / "descriptors.binpb"
    names: dict[str, Any] = {}
    for proto in descriptor_pb2.FileDescriptorSet.FromString(shipped.read_bytes()).file:
        _POOL.Add(proto)
        file = _POOL.FindFileByName(proto.name)
        for message in file.message_types_by_name.values():
            names[message.name] = _message_class(message.full_name)
        for enum in file.enum_types_by_name.values():
            names[enum.name] = EnumTypeWrapper(enum)
            names.update({value.name: value.number for value in enum.values})
    return names


def _explaining(parse: Any, kind: str) -> Any:
    """Programs parse graph files themselves, and protobuf would only say "Error parsing message"."""

    def explained(*arguments: Any) -> Any:
        try:
            return parse(*arguments)
        except DecodeError as error:
            cause = mistaken_contents(bytes(arguments[-1][:512])) or "it is cut off, text, or another kind of file"
            raise DecodeError(f"{error}. The data is not a binary {kind}: {cause}.") from None

    return explained


def _accepting_booleans(initialize: Any) -> Any:
    """Programs store masks in an `Int64List`, and today's protobuf no longer takes booleans as integers."""

    def accepting(self: Any, *, value: Any = None) -> None:
        if isinstance(value, Iterator):
            value = list(value)
        try:
            initialize(self, value=value)
        except TypeError:
            self.Clear()
            initialize(self, value=[int(item) if isinstance(item, (bool, np.bool_)) else item for item in value])

    return accepting


globals().update(_load())
globals()["Int64List"].__init__ = _accepting_booleans(globals()["Int64List"].__init__)
for _kind in ("GraphDef", "MetaGraphDef", "SavedModel"):
    _class = globals()[_kind]
    _class.ParseFromString = _explaining(_class.ParseFromString, _kind)
    _class.FromString = staticmethod(_explaining(_class.FromString, _kind))


def __getattr__(name: str) -> Any:
    """Tells type checkers that this module has more names than they can see."""
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def adopt(message_class: Any, message: Any) -> Any:
    """`message` as one of our `message_class`: itself, or a copy if it is the same message from another pool."""
    if isinstance(message, message_class):
        return message
    wanted = message_class.DESCRIPTOR.name
    # Only the short name counts: TensorBoard and tensorboardX put these messages in packages of their own.
    if not isinstance(message, Message) or message.DESCRIPTOR.name != wanted:
        raise TypeError(f"Expected a {wanted} message, but got {type(message).__name__}")
    return message_class.FromString(message.SerializeToString())
