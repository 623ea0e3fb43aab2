"""Small graphs with control flow, variables and optimizers, whose results TensorFlow defines.

Every value in them broadcasts to 2 by 3. No order is left to a race: a variable that is written has no other reader,
loops run one turn at a time, and all gradients are found before any is applied.
"""

from __future__ import annotations

import functools
import re
from typing import Callable

from tools.differential.catalog.entries import Entries
from tools.differential.draws import Draw
from tools.differential.trials import Trial

# In these, A stands for a new expression and F for one of the full shape. `<a b: A>` is a function of new names.
_PLAIN = [
    *(f"tf.{name}(A)" for name in ("tanh", "sigmoid", "sin", "nn.softplus", "reduce_mean", "stop_gradient")),
    *(f"(A {sign} A)" for sign in "++-**"),
    "tf.nn.softmax(F)",
    "tf.reduce_sum(F, 0)",
    "tf.gather(F, [1, 1])",
    "F[::-1, :1]",
    "tf.where(F > 0.123, F, F)",
    "tf.concat(tf.split(F, 3, 1)[::-1], 1)",
    "tf.matmul(tf.matmul(F, F, transpose_b=True), F) / 9",
    "<a: A * a>(A)",
]
_TEST = "tf.reduce_sum(A) > 0.123"
_IN_TURN = "parallel_iterations=1"
_ARRAY = "tf.TensorArray({T!r}, {pick('3', '0, dynamic_size=True')}, clear_after_read=False)"
_CONTROL = [
    f"tf.cond({_TEST}, <: A>, <: A>)",
    f"tf.add(*tf.cond({_TEST}, <: (A, A)>, <: (A, A)>))",
    f"tf.case([({_TEST}, <: A>), ({_TEST}, <: A>)], <: A>)",
    f"tf.while_loop(lambda i, h: i < {{between(0, 3)}}, lambda i, h: (i + 1, <a: tf.tanh(F)>(h)), "
    f"[0, F], {_IN_TURN})[1]",
    "tf.while_loop(lambda g, h: tf.reduce_sum(g) < 4, lambda g, h: <a b: (a + tf.sigmoid(F), tf.sin(F))>(g, h), "
    f"(F, F), {_IN_TURN}, maximum_iterations=3)[{{between(0, 1)}}]",
    f"tf.scan(<a b: tf.tanh(F)>, tf.stack([F, F]), F, {_IN_TURN}, reverse={{flag()}})[{{between(0, 1)}}]",
    f"tf.{{pick('foldl', 'foldr')}}(<a b: tf.tanh(F)>, tf.stack([F, F]), {_IN_TURN})",
    f"tf.map_fn(<a: tf.reduce_sum(F, 0)>, F, {_IN_TURN})",
    f"{_ARRAY}.write(0, F).write(2, F).write(1, F).read({{between(0, 2)}})",
    f"{_ARRAY}.unstack(tf.stack([F] * 3)).gather([2, 0])[0]",
    "tf.reduce_mean(tf.while_loop(lambda i, t: i < 3, lambda i, t: (i + 1, t.write(i, <a: F>(tf.cast(i, {T!r})))), "
    f"[0, {_ARRAY}], {_IN_TURN})[1].stack(), 0)",
]
_WRITES = ["(tf.assign_add(V, tf.tanh(F)) * 1)", "(tf.assign(V, F) * 1)", "(tf.scatter_add(V, [1, 1], F) * 1)"]
_RATE = "{pick(0.1, 0.01, 'tf.constant(0.05)')}"
_OPTIMIZERS = [
    *(f"{name}Optimizer({_RATE})" for name in ("GradientDescent", "Adagrad", "Adadelta", "ProximalAdagrad")),
    f"AdamOptimizer({_RATE}, {{pick(0.9, 0.5)}}, epsilon=1e-3)",
    f"MomentumOptimizer({_RATE}, 0.9, use_nesterov={{flag()}})",
    f"RMSPropOptimizer({_RATE}, momentum={{pick(0.0, 0.5)}}, centered={{flag()}})",
    f"FtrlOptimizer({_RATE}, l1_regularization_strength={{pick(0.0, 0.1)}})",
]


class _Writer:
    def __init__(self, draw: Draw, control: bool, writes: bool = False) -> None:
        self.draw, self.variables = draw, []
        self.forms = _PLAIN + _CONTROL * 2 * control + _WRITES * 2 * writes
        self.inputs = [draw.tensor(draw.numbers(draw.narrowed([2, 3]), draw.T, -2, 2)) for _ in range(3)]

    def variable(self) -> str:
        initial = self.draw.tensor(self.draw.numbers([2, 3], self.draw.T, -1, 1), "constant")
        self.variables.append(f"tf.Variable({initial}, use_resource={self.draw.flag()})")
        return f"v{len(self.variables) - 1}"

    def with_variables(self, body: str) -> str:
        """Variables are made outside all loops and branches."""
        names = ", ".join(f"v{index}" for index in range(len(self.variables)))
        return f"(lambda {names}: {body})({', '.join(self.variables)})" if names else body

    def expression(self, names: list[str], depth: int) -> str:
        if not depth or self.draw.chance(0.2):
            return self.draw.pick(*names, *names[-2:] * 2)
        return f"({self.expanded(self.draw.fill(self.draw.pick(*self.forms)), names, depth - 1)})"

    def expanded(self, form: str, names: list[str], depth: int) -> str:
        def replacement(match: re.Match[str]) -> str:
            if match.group() == "V":
                return self.variable()
            if match.group() in "AF":
                value = self.expression(names, depth)
                return value if match.group() == "A" else f"tf.reshape({value} + np.zeros([2, 3]), [2, 3])"
            parameters, body = match.groups()
            fresh = [f"{name}{depth}" for name in parameters.split()]
            body = re.sub(r"\b[ab]\b", rf"\g<0>{depth}", body)
            return f"(lambda {', '.join(fresh)}: {self.expanded(body, names + fresh, depth)})"

        return re.sub(r"<([ab ]*): ([^>]*)>|\b[AFV]\b", replacement, form)


def _flow(draw: Draw) -> tuple[str, int]:
    writer = _Writer(draw, control=True)
    return writer.expanded(draw.fill(draw.pick(*_CONTROL)), writer.inputs, draw.between(1, 2)), 1


def _state(draw: Draw) -> tuple[str, int]:
    writer = _Writer(draw, control=True, writes=True)
    return writer.with_variables(writer.expanded("A + A", writer.inputs, 2)), 2


def _training(draw: Draw) -> tuple[str, int]:
    writer = _Writer(draw, control=draw.flag())
    dense, rows = writer.variable(), f"tf.gather({writer.variable()}, {draw.several(2, 0, 1)})"
    loss = writer.expanded(f"tf.reduce_sum(tf.sin(A + {dense}) * {rows})", [*writer.inputs, dense, rows], 2)
    return writer.with_variables(f"tf.train.{draw.fill(draw.pick(*_OPTIMIZERS))}.minimize({loss}, gate_gradients=2)"), 3


def _trial(name: str, write: Callable[[Draw], tuple[str, int]], seed: int) -> Trial:
    draw = Draw(name, seed, ["float32", "float64"], [0], careless=False)
    return draw.trial(*write(draw))


ENTRIES: Entries = {
    name: functools.partial(_trial, name, write)
    for name, write in {"program/flow": _flow, "program/state": _state, "program/training": _training}.items()
}
