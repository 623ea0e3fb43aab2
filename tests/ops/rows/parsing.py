import gzip
import zlib

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import parsing_ops

from tests.ops.cases import Case, ints

Fixed, Steps, Var = tf.FixedLenFeature, tf.FixedLenSequenceFeature, tf.VarLenFeature


def fill(feature, values):
    if values is not None:
        kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0]) if values else int]
        getattr(feature, kind).SetInParent()
        getattr(feature, kind).value.extend(values)


def example(**features):
    message = tf.train.Example()
    for key, values in features.items():
        fill(message.features.feature[key], values)
    return message.SerializeToString()


def sequence(context, **lists):
    message = tf.train.SequenceExample()
    for key, values in context.items():
        fill(message.context.feature[key], values)
    for key, steps in lists.items():
        for values in steps:
            fill(message.feature_lists.feature_list[key].feature.add(), values)
    return message.SerializeToString()


def strings(value):
    return np.array(value, object)


def parsers(name, features, records, modes=("constant", "unknown")):
    return [
        Case(name, lambda x: tf.parse_example(x, features), strings(records), modes=modes),
        Case(name + " single", lambda x: tf.parse_single_example(x, features), strings(records[0]), modes=modes),
    ]


def csv(name, lines, defaults, **options):
    return Case("csv " + name, lambda x: tf.decode_csv(x, defaults, **options), strings(lines), modes=("rank",))


def sequence_case(name, context, lists):
    parse = tf.parse_single_sequence_example
    return Case("sequence " + name, lambda x: parse(x, context, lists), strings(SEQUENCES[0]), modes=("rank",))


RECORDS = [
    example(n=[1, -(2**40)], x=[0.5], s=[b"a", b"", b"\xff\0"], at=[3, 0], v=[1.5, 2.5], long=[0.25] * 39 + [9.0]),
    example(n=None, s=[b"b"]),
    example(n=[5, 6], x=[1.0, 2.0, 3.0], at=[1], v=[4.0], long=[1.0] * 40),
]
SEQUENCES = [
    sequence({"id": [7], "tags": [b"p", b"q"]}, pairs=[[1, 2], [3, 4], [5, 6]], words=[[b"a"], None, [b"b", b"c"]]),
    sequence({"id": [8]}, pairs=[[9, 9]]),
]
CONTEXT = {"id": Fixed([], tf.int64), "tags": Var(tf.string), "absent": Fixed([2], tf.float32, [1.0, 2.0])}
LISTS = {"pairs": Steps([2], tf.int64), "words": Var(tf.string), "absent": Steps([3], tf.string, allow_missing=True)}

CASES = [
    *parsers("dense", {"n": Fixed([1, 2], tf.int64, [8, 9]), "no": Fixed([], tf.string, "x")}, RECORDS),
    *parsers("sparse", {"s": Var(tf.string), "x": Var(tf.float32), "no": Var(tf.int64)}, RECORDS),
    *parsers("padded", {"x": Steps([], tf.float32, True, -1.0), "s": Steps([1], tf.string, True)}, RECORDS),
    *parsers("many floats", {"long": Fixed([40], tf.float32, [0.0] * 40)}, RECORDS, ("rank",)),
    *parsers("many sparse floats", {"long": Var(tf.float32)}, RECORDS[:2], ("rank",)),
    *parsers("joined", {"p": tf.SparseFeature("at", "v", tf.float32, 5)}, RECORDS, ("rank",)),
    *parsers("merged", {"n": Var(tf.int64), "s": Var(tf.string)}, [example(n=[1], s=[b"a"]) + example(n=[2])]),
    *parsers("required", {"no": Fixed([], tf.int64)}, RECORDS, ("rank",)),
    *parsers("wrong type", {"n": Var(tf.float32)}, RECORDS, ("rank",)),
    *parsers("wrong count", {"n": Fixed([], tf.int64, 0)}, [example(n=[])], ("rank",)),
    *parsers("wrong stride", {"s": Steps([2], tf.string, True)}, RECORDS, ("rank",)),
    *parsers("not a message", {"n": Var(tf.int64)}, [b"\x0a\x05ab"], ("rank",)),
    *parsers("unknown size", {"n": Fixed([None], tf.int64)}, RECORDS, ("rank",)),
    Case("no records", lambda x: tf.parse_example(x, {"n": Fixed([2], tf.int64), "s": Var(tf.string)}), strings([])),
    Case("named", lambda x: tf.parse_single_example(x, CONTEXT, None, "name"), strings(example(id=[1], tags=[b"a"]))),
    sequence_case("whole", CONTEXT, LISTS),
    sequence_case("required list", None, {"absent": Steps([], tf.int64)}),
    sequence_case("wrong count", None, {"pairs": Steps([], tf.int64)}),
    sequence_case("wrong type", None, {"pairs": Var(tf.string)}),
    Case("sequences", lambda x: tf.io.parse_sequence_example(x, CONTEXT, LISTS), strings(SEQUENCES), modes=("rank",)),
    csv("types", [[b"1, 2.5 ,a,-3"], [b",1e50,,"]], [[7], [0.0], ["none"], np.array([4], "int64")]),
    csv("scalar", b"0x1f,nan", [np.array([], "float64"), 0.0]),
    csv("quotes", [b'"a,""b""","1"', b'"",', b'"two\nlines",2'], [["x"], [0]]),
    csv("no quotes", [b'"a;b"'], [[""], [""]], field_delim=";", use_quote_delim=False),
    csv("chosen", [b'1,2,NA,a"b'], [[0], [5]], select_cols=[0, 2], na_value="NA"),
    csv("byte order mark in text", [b"\xef\xbb\xbfa,1"], [[""], [0]]),
    *(
        csv("bad " + ascii(line), [line], [[0], []])
        for line in [b"", b"1", b"1,", b"+1,1", b"1_0,1", b"3000000000,1", b"1,2\r", b'1,"2', b'"1"2,3', b"1,infinity"]
    ),
    Case("raw", lambda x: tf.decode_raw(x, tf.int16), strings([[b"\1\0\xff\xff"], [b"abcd"]])),
    Case("raw big endian", lambda x: tf.decode_raw(x, tf.float32, little_endian=False), strings(b"?\x80\0\0")),
    Case("raw empty", lambda x: tf.decode_raw(x, tf.uint8), strings([b"", b""])),
    Case("raw ragged", lambda x: tf.decode_raw(x, tf.uint8), strings([b"a", b"bc"])),
    Case("raw odd", lambda x: tf.decode_raw(x, tf.int16), strings(b"abc")),
    Case("raw padded", lambda x: parsing_ops.decode_raw(x, tf.uint8, fixed_length=3), strings([b"a", b"abcde"])),
    Case("zlib", lambda x: tf.decode_compressed(x, "ZLIB"), strings([zlib.compress(b"ab" * 9)])),
    Case("gzip", lambda x: tf.decode_compressed(x, "GZIP"), strings(gzip.compress(b"ab"))),
    Case(
        "json",
        lambda x: tf.parse_example(tf.decode_json_example(x), {"a": Var(tf.int64)}),
        strings([b'{"features": {"feature": {"a": {"int64List": {"value": [3]}}}}}']),
    ),
    Case("bad json", tf.decode_json_example, strings([b"{]"])),
    Case("serialize", tf.serialize_tensor, ints(2, 3)),
    Case("tensor of strings", lambda x: tf.parse_tensor(tf.serialize_tensor(x), tf.string), strings([b"a", b""])),
    Case("tensor of another type", lambda x: tf.parse_tensor(tf.serialize_tensor(x), tf.int64), ints(2)),
]
