"""Damages real meta graphs and imports them. For a long run: `python -m tests.graph_files.fuzzing SEED ROUNDS`."""

import contextlib
import random
import sys
from pathlib import Path

from google.protobuf.message import DecodeError

import stillflow

stillflow.install()

import tensorflow as tf  # noqa: E402

from stillflow.graph.registry import all_declarations  # noqa: E402
from tests.graph_files.travellers import stored_meta_graph  # noqa: E402

REFUSALS = (ValueError, KeyError, DecodeError)
NUMBERS = [-(2**63), -2, -1, 0, 1, 2, 3, 7, 20, 21, 101, 2**16, 2**31 - 1, 2**40]
FRAME_OPS = "Enter Exit Merge Switch NextIteration LoopCond LoopVariable Stack TensorArrayPack EmptyTensorList Foo"


def damage_attr(value, rng):
    number = rng.choice(NUMBERS)
    kind = rng.choice([value.WhichOneof("value")] * 3 + ["i", "s", "type", "list", "shape", "tensor", "func"])
    if kind == "tensor":
        rng.choice(list(value.tensor.tensor_shape.dim) or [value.tensor.tensor_shape.dim.add()]).size = number
        value.tensor.int_val[:] = [number % 2**31] * rng.randrange(3)
        if rng.random() < 0.5:
            value.tensor.ClearField("tensor_content")
    elif kind == "shape":
        rng.choice([*value.shape.dim] or [value.shape.dim.add()]).size = number
    elif kind == "list":
        value.list.shape.add().dim.add(size=number) if rng.random() < 0.5 else value.list.i.append(number)
    elif kind == "func":
        value.func.name = "f"
    elif kind == "type":
        value.type = number % 128
    else:
        value.MergeFrom(tf.AttrValue(i=number) if kind == "i" else tf.AttrValue(s=rng.randbytes(2)))


def damage(meta, rng):
    nodes = meta.graph_def.node
    node, other, way = rng.choice(nodes), rng.choice(nodes), rng.randrange(9)
    if rng.random() < 0.5 and "_output_shapes" in node.attr:  # They would give most damage away at once.
        del node.attr["_output_shapes"]
    if way == 0:
        node.op = rng.choice(rng.choice([FRAME_OPS.split(), sorted(all_declarations())]))
    elif way == 1 and node.input:
        node.input[rng.randrange(len(node.input))] = rng.choice(["{}", "^{}", "{}:1", "{}:99999999"]).format(other.name)
    elif way == 2:
        node.input.pop() if node.input and rng.random() < 0.5 else node.input.append(other.name)
    elif way == 3 and node.attr:
        del node.attr[rng.choice(sorted(node.attr))]
    elif way == 4 and meta.collection_def:
        values = meta.collection_def[rng.choice(sorted(meta.collection_def))].bytes_list.value
        for index in range(len(values))[:2]:
            values[index] = flipped(values[index], rng)
    elif way == 5:
        node.ParseFromString(flipped(node.SerializeToString(deterministic=True), rng))
    elif node.attr:
        damage_attr(node.attr[rng.choice(sorted(node.attr))], rng)


def flipped(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]


def small_meta_graph():
    with tf.Graph().as_default():
        rate = tf.Variable([2.0, 3.0])
        body = lambda i, x: (i + 1, tf.cond(i > 0, lambda: x * rate, lambda: x[::-1]))  # noqa: E731
        tf.gradients(tf.while_loop(lambda i, x: i < 3, body, [0, rate + 1])[1], rate)
        return tf.train.Saver().export_meta_graph()


def fuzz(originals, seed, rounds):
    """Returns how many were imported. Each is refused and leaves no op, or can be exported again."""
    imported = 0
    for turn in range(rounds):
        rng = random.Random(f"{seed}/{turn}")
        meta = tf.MetaGraphDef()
        meta.CopyFrom(rng.choice(originals))
        with contextlib.suppress(DecodeError):
            for _ in range(rng.choice([1, 1, 3])):
                damage(meta, rng)
        with tf.Graph().as_default() as graph:
            try:
                tf.train.import_meta_graph(meta)
            except REFUSALS as error:
                assert str(error).isprintable(), f"turn {turn}"
                assert not graph.get_operations() or "saver" in str(error), f"turn {turn}"
            else:
                imported += 1
                assert len(tf.train.export_meta_graph().graph_def.node) >= graph.version
    return imported


if __name__ == "__main__":
    stored = [stored_meta_graph(each) for each in sorted(Path(__file__).parent.glob("data/*/*"))]
    print(fuzz([small_meta_graph(), *stored], sys.argv[1], int(sys.argv[2])), "were imported")
