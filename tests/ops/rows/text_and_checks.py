import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints

PAIR = [1.0, 2.0]


def compared(name, *inputs):
    return Case(f"{name} of {inputs}", getattr(tf, name), *inputs, order=0)


def as_string(value, **options):
    return Case(f"as_string of {value} {options}", lambda x: tf.as_string(x, **options), value, order=0)


def to_number(text, dtype="float32"):
    return Case(f"{dtype} from {text}", lambda x: tf.string_to_number(x, dtype), text, modes=("constant", "rank"))


def shapes(name, sizes, *inputs):
    return Case(f"assert_shapes {name}", lambda *xs: tf.debugging.assert_shapes(list(zip(xs, sizes))), *inputs)


def py_func(name, function, types, *inputs, **options):
    return Case(f"py_func {name}", lambda *xs: tf.py_func(function, list(xs), types, **options), *inputs, order=0)


def raising(error):
    def function(x):
        raise error

    return py_func(f"raises {type(error).__name__}", function, tf.float32, 1.0)


def summaries(x, y):
    return tf.summary.merge([tf.summary.scalar("a b", x, family="f"), tf.summary.histogram("/spread", y)])


RELATIONS = ["equal", "none_equal", "less", "less_equal", "greater", "greater_equal", "near"]
SIGNS = ["positive", "negative", "non_positive", "non_negative"]

CASES = [
    *(compared(f"assert_{name}", PAIR, y) for name in RELATIONS for y in (PAIR, 0.0, 3.0)),
    *(compared(f"assert_{name}", x) for name in SIGNS for x in (1, 0, -1.0)),
    compared("assert_positive", np.zeros(0, "float32")),
    compared("assert_equal", PAIR, [1, 2]),
    compared("assert_equal", PAIR, [1.0, 2.0, 3.0]),
    compared("assert_equal", ["a"], ["b"]),
    compared("assert_near", 1.0, 1.000001),
    compared("assert_near", 1.0, 1.000003),
    compared("assert_near", 1, 1),
    *(compared(name, PAIR, rank) for name in ("assert_rank", "assert_rank_at_least") for rank in (0, 1, 2)),
    compared("assert_rank", PAIR, [1, 2]),
    compared("assert_rank", PAIR, 1.0),
    Case("assert_rank_in holds", lambda x: tf.assert_rank_in(x, [0, 1]), PAIR),
    Case("assert_rank_in fails", lambda x: tf.assert_rank_in(x, [0, 2]), PAIR),
    *(compared("assert_scalar", x) for x in (1, [1])),
    *(compared("assert_integer", x) for x in (1, 1.0)),
    Case("assert_type holds", lambda x: tf.assert_type(x, tf.float32), PAIR),
    Case("assert_type fails", lambda x: tf.assert_type(x, tf.int32), PAIR),
    *(compared(name, x) for name in ("is_non_decreasing", "is_strictly_increasing") for x in ([[1, 2], [2, 3]], 1)),
    compared("is_non_decreasing", [2, 1]),
    shapes("agree", [("N", 3), ("N",), (..., 3), ()], ints(2, 3), ints(2), ints(4, 1, 3), 1),
    shapes("of a symbol differ", [("N", None), ("N",)], ints(2, 3), ints(3)),
    shapes("of a number differ", [("*", 2)], ints(2, 3)),
    shapes("of another rank", [("N", "M")], ints(2)),
    *(Case(f"Assert {truth}", lambda c, x: tf.Assert(c, ["x is", x]), truth, PAIR) for truth in (True, False, [True])),
    as_string([1.5, 1e10, np.nan, -np.inf]),
    as_string([1.5, 1e10], precision=2, scientific=True),
    as_string([[1.5, 1e10]], shortest=True, width=7, fill="0"),
    as_string([1, -2], width=4, fill="0"),
    as_string(np.array([1 << 60])),
    as_string([True, False]),
    as_string(np.array([1 + 2j], "complex64"), precision=1),
    as_string(np.zeros((0, 2), "int32")),
    as_string(1, precision=2),
    as_string(1, width=3, fill="x"),
    as_string(1.0, scientific=True, shortest=True),
    to_number([[" 1.5 ", "1e3", "-inf", "nan"], ["0x10", ".5", "1e99", "+2"]]),
    to_number(["0.1"], "float64"),
    to_number([" -1 ", "3000000000"], "int64"),
    *(to_number(text) for text in ("", "1_0", "1f", "twelve")),
    *(to_number(text, "int32") for text in ("1.0", "+1", "3000000000")),
    Case("string_join", lambda a, b: tf.string_join([a, b, a], "-"), ["a", "b"], "c"),
    Case("string_join of scalars", lambda a: tf.strings.join([a, "b"]), "a"),
    Case("string_join of shapes that differ", lambda a, b: tf.string_join([a, b]), ["a", "b"], ["c"]),
    Case("format", lambda a, b: tf.strings.format("{} and {}", (a, b)), [[1.5, 1 / 3], [1e-7, 2]], ["s\n", "t"]),
    Case("format cut", lambda x: tf.strings.format("{}", x, summarize=1), ints(3, 2, 4)),
    Case("format with too few slots", lambda x: tf.strings.format("{}", [x, x]), 1),
    Case("Print", lambda x: tf.Print(x, [x], first_n=0) * x, floats(2, 3)),
    Case("read_file of no file", tf.read_file, "/absent/file"),
    py_func("of two", lambda x, n: (x * 2, n + n), [tf.float32, tf.int32], floats(2, 3), 4),
    py_func("stateless", lambda x: np.sinh(x), tf.float32, floats(3), stateful=False),
    py_func("of text", lambda s: [s + b"\0", ["é", "ab"]], [tf.string, tf.string], "a"),
    py_func("of Python numbers", lambda: (1, [1.5], True), [tf.int64, tf.float64, tf.bool]),
    py_func("of no result", lambda x: None, [], 1),
    py_func("of another type", lambda: 1.0, tf.float32),
    py_func("of too many results", lambda: [1.0, 2.0], tf.float64),
    py_func("of an object", dict, tf.float32),
    *map(raising, [ValueError(), TypeError(), StopIteration(), MemoryError(), NotImplementedError(), IndexError()]),
    Case("numpy_function", lambda x: tf.numpy_function(lambda v: -v, [x], tf.int32), ints(2)),
    Case("summaries", summaries, 1.5, [-1.0, 0.0, 0.5, 0.515625, 30.0]),
    Case("summaries of integers", summaries, 2, ints(3, 4)),
    Case("summaries of nothing", summaries, 2, np.zeros(0)),
    Case("summaries of extremes", summaries, np.float64(1e300), np.array([-(2.0**100), 2.0**-50, 2.0**66])),
    Case("summaries of a vector", summaries, [1.0], 1.0),
    Case("summaries of NaN", summaries, 1.0, [1.0, np.nan]),
    Case("summaries of infinity", summaries, 1.0, [-np.inf, 1.0]),
    Case("merge of one tag twice", lambda x: tf.summary.merge([tf.summary.scalar("x", x)] * 2), 1.0),
    Case("merge of junk", lambda x: tf.summary.merge([x]), "junk"),
]
