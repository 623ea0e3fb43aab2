"""Declares an optimizer's ops from one formula: dense and sparse, for each kind of variable."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np

from stillflow.graph.dtypes import INDEX, NUMERIC
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.variables import variable_shape

Formula = TypeVar("Formula", bound="type[Update]")


class Update(Op):
    """Base of the formulas, and by itself their dense form.

    A formula defines `step(self, xp, *inputs)`, which changes the variables in place. Those are the first inputs,
    and every other input but the gradient is a scalar.
    """

    use_locking: bool = False
    variable_count: ClassVar[int]
    gradient_at: ClassVar[int]

    def shape_rule(self, *inputs: Spec) -> Shape | None:
        shape = self._common_shape(inputs).merge(inputs[self.gradient_at].shape)
        return shape if self.signature.outputs else None

    def _common_shape(self, inputs: Sequence[Spec]) -> Shape:
        for position in range(self.variable_count, len(inputs)):
            if position != self.gradient_at:
                inputs[position].shape.with_rank(0)
        return functools.reduce(Shape.merge, map(variable_shape, inputs[: self.variable_count]))

    def kernel(self, xp: Namespace, *inputs: Array) -> None:
        self.check(inputs, inputs[0].shape)
        self.step(xp, *inputs)

    def check(self, inputs: Sequence[Array], gradient_shape: Sequence[int]) -> None:
        wanted = [inputs[0].shape] * self.variable_count + [()] * (len(inputs) - self.variable_count)
        wanted[self.gradient_at] = gradient_shape
        if [value.shape for value in inputs] != wanted:
            names = [argument.name for argument in self.signature.inputs if argument.name != "indices"]
            position = next(at for at, value in enumerate(inputs) if value.shape != wanted[at])
            name, found = names[position], list(inputs[position].shape)
            if position >= self.variable_count and position != self.gradient_at:
                raise invalid(f"{name} is not a scalar: {found}")
            raise invalid(f"var and {name} do not have the same shape: {list(wanted[position])} vs. {found}")


class _ByRows(Update):
    """The sparse form, in which the rows' indices follow the gradient. A repeated row is updated again."""

    def shape_rule(self, *inputs: Spec) -> Shape | None:
        others = list(inputs)
        indices, gradient = others.pop(self.gradient_at + 1).shape, others[self.gradient_at].shape
        shape = self._common_shape(others).with_rank_at_least(1)
        gradient.with_rank_at_least(1)[:1].merge(indices.with_rank(1))
        shape = shape.merge(gradient.with_dim(0, None))
        return shape if self.signature.outputs else None

    def kernel(self, xp: Namespace, *inputs: Array) -> None:
        others = list(inputs)
        indices, variables = others.pop(self.gradient_at + 1), others[: self.variable_count]
        indices = xp.to_numpy(indices)
        if not variables[0].ndim:
            raise invalid("var must be at least 1 dimensional")
        if indices.ndim != 1:
            raise invalid("indices must be one-dimensional")
        self.check(others, indices.shape + variables[0].shape[1:])
        outside = (indices < 0) | (indices >= len(variables[0]))
        if outside.any():
            offset = outside.argmax()
            raise invalid(f"Index {indices[offset]} at offset {offset} in indices is out of range")
        gradient = others[self.gradient_at]
        for positions in _turns(indices):
            rows = xp.asarray(indices[positions])
            others[: self.variable_count] = [xp.take(variable, rows, 0) for variable in variables]
            others[self.gradient_at] = gradient[positions]
            self.step(xp, *others)
            for variable, updated in zip(variables, others):
                variable[rows] = updated

    gpu_kernel = kernel


def _turns(indices: Array) -> Iterator[Any]:
    """The positions of each row's first mention, then those of each second mention, and so on."""
    if len(set(indices.tolist())) == len(indices):
        yield slice(None)
        return
    order = indices.argsort(kind="stable")
    ordered = indices[order]
    mention = np.arange(len(indices)) - ordered.searchsorted(ordered)
    yield from np.split(order[mention.argsort(kind="stable")], np.bincount(mention).cumsum()[:-1])


def update(variables: str, others: str, sparse: bool = True, reference: bool = True) -> Callable[[Formula], Formula]:
    """Declares `Apply<Class>`, `SparseApply<Class>` and their `Resource` twins. Inputs are named in order."""

    def declare(formula: Formula) -> Formula:
        names = others.split()
        gradient = next(at for at, name in enumerate(names) if name in ("grad", "delta"))
        formula.variable_count = len(variables.split())
        formula.gradient_at = formula.variable_count + gradient
        dense = [f"{name}: int64" if name == "global_step" else f"{name}: T" for name in names]
        by_rows = [*dense[:gradient], "grad: T", "indices: Tindices", *dense[gradient + 1 :]]
        forms: list[tuple[str, tuple[type, ...], list[str], dict[str, Any]]] = [
            ("Apply", (formula,), dense, {"on": "size"}),
            ("SparseApply", (_ByRows, formula), by_rows, {"on": "numpy", "Tindices": INDEX}),
        ]
        kinds = [("Resource", "resource", ""), ("", "&T", "out: &T")]
        for form, bases, operands, options in forms[: 1 + sparse]:
            for kind, variable_type, outputs in kinds[: 1 + reference]:
                inputs = ", ".join([*(f"{name}: {variable_type}" for name in variables.split()), *operands])
                declaration = type(f"{kind}{form}{formula.__name__}", bases, {"__module__": formula.__module__})
                op(inputs, outputs, T=NUMERIC, updates=variables, differentiable=False, **options)(declaration)
        return formula

    return declare


def blend(average: Array, value: Array, decay: Array) -> None:
    """Moves a running average towards a value, in place."""
    change = value - average
    change *= 1 - decay[()]  # Arithmetic on NumPy's scalars is many times quicker than on its 0-d arrays.
    average += change
