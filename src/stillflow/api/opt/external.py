"""Minimises a loss with an optimizer that works on one flat NumPy vector, such as SciPy's."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from stillflow.api.gradients.backprop import gradients
from stillflow.api.placeholders import placeholder
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.resource import is_resource_variable
from stillflow.graph.stacks import get_default_session
from stillflow.ops import Tensor, raw

Evaluate = Callable[[np.ndarray], list[Any]]
_COUNTS = ("maxiter", "maxfun", "maxfev", "maxcor", "maxls")


class ExternalOptimizerInterface:
    """A subclass defines `_minimize`. Equalities are held at zero, and inequalities at zero or above."""

    def __init__(
        self,
        loss: Tensor,
        var_list: Iterable[Any] | None = None,
        equalities: list[Tensor] | None = None,
        inequalities: list[Tensor] | None = None,
        var_to_bounds: Mapping[Any, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self._loss, self._equalities, self._inequalities = loss, equalities or [], inequalities or []
        self._vars = trainable_variables() if var_list is None else list(var_list)
        if not self._vars:
            raise ValueError("No variables to optimize.")
        self.optimizer_kwargs = optimizer_kwargs
        self._shapes = [tuple(var.shape.as_list()) for var in self._vars]
        self._packed_bounds = None if var_to_bounds is None else self._bound_pairs(var_to_bounds)
        self._update_placeholders = [placeholder(var.dtype.base_dtype) for var in self._vars]
        self._var_updates = [var.assign(value) for var, value in zip(self._vars, self._update_placeholders)]
        self._packed_var = self._pack(self._vars)
        self._packed_loss_grad = self._packed_gradient(loss)
        self._packed_equality_grads = [self._packed_gradient(each) for each in self._equalities]
        self._packed_inequality_grads = [self._packed_gradient(each) for each in self._inequalities]
        ends = np.cumsum([0, *map(math.prod, self._shapes)]).tolist()
        self._packing_slices = [slice(start, end) for start, end in zip(ends, ends[1:])]

    def _bound_pairs(self, var_to_bounds: Mapping[Any, tuple[Any, Any]]) -> list[tuple[Any, Any]]:
        pairs: list[tuple[Any, Any]] = []
        for var, shape in zip(self._vars, self._shapes):
            pairs += zip(*(np.broadcast_to(bound, shape).flat for bound in var_to_bounds.get(var, (-np.inf, np.inf))))
        return pairs

    @classmethod
    def _pack(cls, tensors: list[Any]) -> Tensor:
        flat = [raw.Reshape(tensor, [-1]) for tensor in tensors]
        return flat[0] if len(flat) == 1 else raw.ConcatV2(flat, 0)

    def _packed_gradient(self, tensor: Tensor) -> Tensor:
        found = gradients(tensor, self._vars)
        return self._pack([raw.ZerosLike(var) if each is None else each for each, var in zip(found, self._vars)])

    def _unpack(self, packed: np.ndarray) -> list[np.ndarray]:
        return [packed[part].reshape(shape) for part, shape in zip(self._packing_slices, self._shapes)]

    def minimize(
        self,
        session: Any = None,
        feed_dict: Mapping[Any, Any] | None = None,
        fetches: Iterable[Any] | None = None,
        step_callback: Callable[[np.ndarray], Any] | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """`loss_callback` gets the `fetches` at each evaluation, and `step_callback` the vector at each step."""
        session = session or get_default_session()
        if session is None:
            raise ValueError("minimize needs a session: pass one, or call it inside `with session.as_default()`.")
        run = session, feed_dict or {}, list(fetches or [])
        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=self._make_eval_func([self._loss, self._packed_loss_grad], *run, loss_callback),
            equality_funcs=self._make_eval_funcs(self._equalities, *run),
            equality_grad_funcs=self._make_eval_funcs(self._packed_equality_grads, *run),
            inequality_funcs=self._make_eval_funcs(self._inequalities, *run),
            inequality_grad_funcs=self._make_eval_funcs(self._packed_inequality_grads, *run),
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda packed: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        session.run(self._var_updates, dict(zip(self._update_placeholders, self._unpack(best))), **run_kwargs)

    def _minimize(
        self,
        initial_val: np.ndarray,
        loss_grad_func: Evaluate,
        equality_funcs: list[Evaluate],
        equality_grad_funcs: list[Evaluate],
        inequality_funcs: list[Evaluate],
        inequality_grad_funcs: list[Evaluate],
        packed_bounds: list[tuple[Any, Any]] | None,
        step_callback: Callable[[np.ndarray], Any],
        optimizer_kwargs: dict[str, Any],
    ) -> np.ndarray:
        raise NotImplementedError("To use ExternalOptimizerInterface, subclass it and implement _minimize().")

    def _make_eval_func(
        self, tensors: Any, session: Any, feed_dict: Mapping[Any, Any], fetches: list[Any], callback: Any = None
    ) -> Evaluate:
        wanted = tensors if isinstance(tensors, list) else [tensors]
        # Each use of a resource variable reads it anew, so a feed would not reach them all.
        assigned = [at for at, var in enumerate(self._vars) if is_resource_variable(var)]

        def evaluate(packed: np.ndarray) -> list[Any]:
            values = self._unpack(packed)
            if assigned:
                new_values = {self._update_placeholders[at]: values[at] for at in assigned}
                session.run([self._var_updates[at] for at in assigned], new_values)
            trial = {var: value for var, value in zip(self._vars, values) if not is_resource_variable(var)}
            results = session.run(wanted + fetches, feed_dict={**trial, **feed_dict})
            if callback is not None:
                callback(*results[len(wanted) :])
            return results[: len(wanted)]

        return evaluate

    def _make_eval_funcs(
        self, tensors: list[Any], session: Any, feed_dict: Mapping[Any, Any], fetches: list[Any], callback: Any = None
    ) -> list[Evaluate]:
        return [self._make_eval_func(tensor, session, feed_dict, fetches, callback) for tensor in tensors]


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Other keywords, such as `method` and `options`, go to `scipy.optimize.minimize`."""

    _DEFAULT_METHOD = "L-BFGS-B"

    def _minimize(
        self,
        initial_val: np.ndarray,
        loss_grad_func: Evaluate,
        equality_funcs: list[Evaluate],
        equality_grad_funcs: list[Evaluate],
        inequality_funcs: list[Evaluate],
        inequality_grad_funcs: list[Evaluate],
        packed_bounds: list[tuple[Any, Any]] | None,
        step_callback: Callable[[np.ndarray], Any],
        optimizer_kwargs: dict[str, Any],
    ) -> np.ndarray:
        import scipy.optimize

        def loss_and_gradient(packed: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = loss_grad_func(packed)
            return loss.item(), gradient.astype(np.float64)

        constraints = [
            *_constraints("eq", equality_funcs, equality_grad_funcs),
            *_constraints("ineq", inequality_funcs, inequality_grad_funcs),
        ]
        ours = {"jac": True, "callback": step_callback, "constraints": constraints, "bounds": packed_bounds}
        if "bounds" in optimizer_kwargs:
            raise ValueError("Bounds must be set using the var_to_bounds argument")
        if taken := sorted(ours.keys() & optimizer_kwargs.keys()):
            raise ValueError(f"Optimizer keyword arg {taken[0]!r} is set automatically and cannot be injected manually")
        theirs = {"method": self._DEFAULT_METHOD, **optimizer_kwargs}
        theirs["options"], shows_result = _current_options(theirs["method"], theirs.get("options") or {})
        # SciPy would otherwise search in the precision of float32 variables, which it did not then.
        result = scipy.optimize.minimize(loss_and_gradient, initial_val.astype(np.float64), **ours, **theirs)
        lines = [f"Message: {result.message}", f"Objective function value: {result.fun:f}"]
        counts = {"nit": "iterations", "nfev": "functions evaluations"}
        lines += [f"Number of {what}: {result[key]}" for key, what in counts.items() if key in result]
        summary = "\n  ".join(["Optimization terminated with:", *lines])
        logging.getLogger("tensorflow").info(summary)
        if shows_result:
            print(summary)
        return result.x


def _constraints(kind: str, values: list[Evaluate], slopes: list[Evaluate]) -> list[dict[str, Any]]:
    def flat(evaluate: Evaluate) -> Callable[[np.ndarray], np.ndarray]:
        return lambda packed: np.ravel(evaluate(packed)).astype(np.float64)

    return [{"type": kind, "fun": flat(value), "jac": flat(slope)} for value, slope in zip(values, slopes)]


def _current_options(method: Any, given: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """The options as today's SciPy takes them, and whether they ask for a report that it no longer prints."""
    options = {
        key: int(value) if key in _COUNTS and isinstance(value, float) and value.is_integer() else value
        for key, value in given.items()
    }
    method = str(method).upper()
    if method == "TNC" and "maxiter" in options:
        options.setdefault("maxfun", options.pop("maxiter"))
    if method != "L-BFGS-B":
        return options, False
    disp, iprint = options.pop("disp", None), options.pop("iprint", -1)
    return options, iprint >= 0 if disp is None else disp > 0
