"""What the names and call shapes in a file show of its TensorFlow release."""

import ast
import functools
import os
from collections.abc import Iterator

from stillflow.compat.detection.clues import TENSORFLOW_2, ReleaseClue, Weight, span
from stillflow.compat.detection.outline import dotted
from stillflow.compat.detection.sources import Source
from stillflow.graph.releases import Release

# What names.txt cannot hold: releases before 0.12, which can no longer be installed, and modules outside `tf`.
_UNLISTED_NAMES = {
    "-0.6": "nn.deconv2d image.random_crop",
    "-0.8": "models.rnn.rnn models.rnn.rnn_cell models.rnn.seq2seq models.rnn.linear nn.rnn_cell.linear",
    "-0.11": "inv listdiff image.per_image_whitening batch_cholesky batch_fft batch_matrix_diag batch_matrix_inverse",
    "-0.12": "models python.ops.seq2seq",
    "0.6-": "examples.tutorials",
    "0.7-": "contrib nn.conv2d_transpose random_crop",
    "0.8-": "while_loop",
    "0.12-": """global_variables global_variables_initializer local_variables_initializer variables_initializer
        GraphKeys.GLOBAL_VARIABLES reciprocal setdiff1d image.per_image_standardization summary.FileWriter""",
}
# These lasted through 1.x, but programs gave them up as soon as 0.12 had others.
_OLD_FASHIONED = {"tf.initialize_all_variables", "tf.initialize_variables", "tf.all_variables"}
_KEYWORDS = {
    ("concat", "concat_dim"): "-0.12", ("concat", "axis"): "1.0-", ("split", "split_dim"): "-0.12",
    ("split", "num_split"): "-0.12", ("split", "axis"): "1.0-", ("split", "num_or_size_splits"): "1.0-",
    ("SparseTensor", "shape"): "-0.12", ("SparseTensor", "dense_shape"): "1.0-", ("reverse", "dims"): "-0.12",
    ("sigmoid_cross_entropy_with_logits", "targets"): "-0.12", ("sigmoid_cross_entropy_with_logits", "labels"): "1.0-",
    ("cond", "true_fn"): "1.2-", ("while_loop", "maximum_iterations"): "1.5-", ("dropout", "rate"): "1.0-",
    ("while_loop", "shape_invariants"): "0.11-", ("pack", "axis"): "0.10-", ("unpack", "axis"): "0.10-",
    ("argmax", "axis"): "0.12-", ("expand_dims", "axis"): "0.12-", ("softmax", "axis"): "1.5-",
    ("reduce", "axis"): "0.12-", ("reduce", "keepdims"): "1.5-", ("l2_normalize", "axis"): "1.5-",
    ("BasicLSTMCell", "state_is_tuple"): "0.9-", ("LSTMCell", "state_is_tuple"): "0.9-",
    ("MultiRNNCell", "state_is_tuple"): "0.9-", ("BasicLSTMCell", "reuse"): "1.1-", ("LSTMCell", "reuse"): "1.1-",
    ("GRUCell", "reuse"): "1.1-", ("Normal", "mu"): "-1.0", ("Normal", "loc"): "1.1-", ("Bernoulli", "p"): "-1.0",
    ("MultivariateNormalDiag", "mu"): "-1.0", ("MultivariateNormalDiag", "diag_stdev"): "-1.0",
}  # fmt: skip
_CROSS_ENTROPIES = {f"{kind}_cross_entropy_with_logits" for kind in ("softmax", "sparse_softmax", "sigmoid")}


@functools.cache
def _name_table() -> dict[str, frozenset[Release]]:
    with open(os.path.join(os.path.dirname(__file__), "names.txt"), encoding="ascii") as file:
        rows = [line.split(":") for line in file if not line.startswith("#")]
    table: dict[str, frozenset[Release]] = {}
    for releases, names in [*rows, *_UNLISTED_NAMES.items()]:
        table |= dict.fromkeys(names.split(), frozenset([TENSORFLOW_2]) if releases == "2" else span(releases))
    return table


def read(source: Source) -> Iterator[ReleaseClue]:
    for name, place in source.tensorflow_names.items():
        if name.startswith("tf.compat.v1"):
            yield ReleaseClue("tf.compat.v1", place, span("1.13-"), Weight.PORTED)
        elif name in _OLD_FASHIONED:
            yield ReleaseClue(name, place, span("-0.12"), Weight.HINT)
        else:
            path = name.removeprefix("tf.")
            while path and path not in _name_table():
                path = path.rpartition(".")[0]
            if path:
                yield ReleaseClue(f"tf.{path}", place, _name_table()[path])
    for call in source.outline.plain(ast.Call):
        name = source.full_name(call.func)
        if name.startswith("tensorflow.") and ".keras." not in name:
            function = name.rpartition(".")[2]
            for what, releases in _call_shapes(function, call):
                yield ReleaseClue(what, source.at(call), span(releases))
            if function == "MultiRNNCell" and call.args and isinstance(getattr(call.args[0], "op", None), ast.Mult):
                yield ReleaseClue("one cell repeated in MultiRNNCell", source.at(call), span("1.0"), Weight.HINT)
    for node in source.outline.plain(ast.Attribute):
        if node.attr == "_parse_flags":
            yield ReleaseClue("FLAGS._parse_flags", source.at(node), span("-1.4"))


def _call_shapes(function: str, call: ast.Call) -> Iterator[tuple[str, str]]:
    family = "reduce" if function.startswith("reduce_") else function
    for keyword in call.keywords:
        if (family, keyword.arg) in _KEYWORDS:
            yield f"{function}({keyword.arg}=)", _KEYWORDS[family, str(keyword.arg)]
    arguments = call.args
    if function in ("concat", "split") and arguments:
        if _literal(arguments[0]) is int:
            yield f"{function} with the axis first", "-0.12"
        elif _literal(arguments[-1]) is int and len(arguments) == (2 if function == "concat" else 3):
            yield f"{function} with the axis last", "1.0-"
    elif function in _CROSS_ENTROPIES and len(arguments) >= 2 and _literal(arguments[0]) is not type(None):
        yield f"positional {function}", "-0.12"
    elif function == "reverse" and len(arguments) >= 2:
        kinds = set(map(_literal, getattr(arguments[1], "elts", [])))
        if kinds == {bool}:
            yield "reverse with booleans", "-0.12"
        elif kinds == {int}:
            yield "reverse with axis numbers", "1.0-"
    elif function == "resize_images" and len(arguments) >= 2:
        if isinstance(arguments[1], ast.List | ast.Tuple):
            yield "resize_images with one size", "0.11-"
        elif len(arguments) >= 3 and _literal(arguments[1]) is int:
            yield "resize_images with height and width", "-0.10"
    elif function == "variable_scope" and len(arguments) >= 2:
        if _literal(arguments[1]) is bool or dotted(arguments[1]) == "reuse":
            yield "variable_scope with reuse second", "-0.10"
    elif function == "zeros_initializer" and not call.keywords:
        if not arguments:
            yield "zeros_initializer()", "1.0-"
        elif isinstance(arguments[0], ast.List | ast.Tuple):
            yield "zeros_initializer with a shape", "-0.12"


def _literal(node: ast.AST) -> type | None:
    if isinstance(node, ast.UnaryOp):
        node = node.operand
    return type(node.value) if isinstance(node, ast.Constant) else None
