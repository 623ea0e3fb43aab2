"""Finds the values that a checkpoint holds under other keys than a graph asks for."""

from __future__ import annotations

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from stillflow.api.saving.repairs import say_once
from stillflow.api.tracking.trackable import OBJECT_GRAPH_PROTO_KEY
from stillflow.formats import messages
from stillflow.formats.checkpoints import CheckpointReader, checkpoint_exists
from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.checkpoints.stored import reading
from stillflow.graph.errors import NotFoundError
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.graph.walks import reachable
from stillflow.ops import DType, Spec, Tensor

# In order, these take each release's spelling of an RNN's variable to one form, in lower case without underscores.
_SPELLINGS = [
    (r"(^|/)birnn(fw|bw)/", r"\1birnn/\2/"),
    (r"bidirectionalrnn", "birnn"),
    (r"stackbirnn/cell|stackrnn/layer", "stackrnn/"),
    (r"/linear/", "/"),
    (r"/wp0?(/|$)", r"/projection/kernel\1"),
    (r"/(matrix|weights|w0?)(/|$)", r"/kernel\2"),
    (r"/(biases|b)(/|$)", r"/bias\2"),
    (r"/recurrentweights", "/recurrentkernel"),
]


def _spelling(key: str) -> str:
    plain = key.lower().replace("_", "")
    if not re.search("rnn|cell|lstm|gru|attention|decoder", plain):
        return key
    for pattern, replacement in _SPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    return plain


def object_graph(reader: CheckpointReader) -> Any:
    """The `TrackableObjectGraph` of a checkpoint that `tf.train.Checkpoint` wrote."""
    stored = reader.read(OBJECT_GRAPH_PROTO_KEY)
    with reading(reader.prefix, OBJECT_GRAPH_PROTO_KEY):
        if stored.shape or stored.dtype != object:
            raise ValueError("it is not one string")
        graph = messages.TrackableObjectGraph.FromString(stored.item())
        if not graph.nodes:
            raise ValueError("it has no root")
        return graph


def keys_by_variable_name(reader: CheckpointReader) -> dict[str, str]:
    if OBJECT_GRAPH_PROTO_KEY not in reader:
        return {}
    return {each.full_name: each.checkpoint_key for node in object_graph(reader).nodes for each in node.attributes}


def substitutes(
    reader: CheckpointReader, missing: Mapping[str, tuple[DType, Shape]], taken: Collection[str]
) -> dict[str, str]:
    """A stored key for each missing one, and never one of `taken`. Raises NotFoundError where that is not certain."""
    of_objects, spelled = keys_by_variable_name(reader), defaultdict(list)
    spare = [name for name in reader.names() if name not in taken]
    for name in spare:
        spelled[_spelling(name)].append(name)
    found: dict[str, str] = {}
    used: set[str] = set()
    for key, (dtype, shape) in missing.items():
        fitting = [
            name
            for name in spelled[_spelling(key)]
            if reader.dtype(name) is dtype and Shape(reader.shape(name)) == shape
        ]
        if key in of_objects:
            found[key] = of_objects[key]
        elif len(fitting) == 1 and fitting[0] not in used:
            found[key] = fitting[0]
            used.add(fitting[0])
        else:
            raise _not_found(reader, key, spelled[_spelling(key)], spare or reader.names())
    first = next(iter(found))
    say_once(f"{len(found)} variables have other keys in {reader.prefix!r}: {first!r} is read from {found[first]!r}.")
    return found


def feeds_for_other_keys(restore: Any, prefix: str) -> dict[Tensor, Any]:
    """What to feed so that a restore op finds every key. A missing one fails here, before any variable changes."""
    ops = reachable([getattr(restore, "op", restore)], lambda op: [*(x.op for x in op.inputs), *op.control_inputs])
    reads = {
        op: [key.decode(errors="surrogateescape") for key in keys]
        for op in ops
        if op.type == "RestoreV2" and (keys := Spec(op.inputs[1]).value) is not None
    }
    if not reads or not checkpoint_exists(prefix):
        return {}
    reader = CheckpointReader(prefix)
    missing = {
        key: (output.dtype, _wanted_shape(output))
        for op, keys in reads.items()
        for key, output in zip(keys, op.outputs)
        if key not in reader
    }
    if not missing:
        return {}
    found = substitutes(reader, dict(sorted(missing.items())), {key for keys in reads.values() for key in keys})
    return {
        op.inputs[1]: [found.get(key, key).encode(errors="surrogateescape") for key in keys]
        for op, keys in reads.items()
    }


def _wanted_shape(restored: Tensor) -> Shape:
    """The whole shape of the variable that takes the value."""
    slices = Spec(restored.op.inputs[2]).value
    if slices is not None and (spec := slices[restored.value_index]):
        return Shape(Slice.parse(spec.decode()).full_shape)
    takers = [op for op in restored.consumers() if op.type in ("Assign", "EnsureShape")]
    return takers[0].outputs[0].static_shape if takers else UNKNOWN


def _not_found(reader: CheckpointReader, key: str, alike: list[str], names: list[str]) -> NotFoundError:
    nearest = list(dict.fromkeys([*alike, *difflib.get_close_matches(key, names, 3, 0.4)]))[:5]
    listed = ", ".join(f"{name!r} ({reader.dtype(name).name} {list(reader.shape(name))})" for name in nearest)
    hint = f". The nearest keys are {listed}" if listed else ""
    return NotFoundError.of(f"Key {key} not found in checkpoint {reader.prefix}{hint}")
