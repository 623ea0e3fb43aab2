"""`tf.while_loop`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.old_calls import also_called_as
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import Composite, IndexedSlices, SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.regions import Loop
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import SCALAR, Shape, Tensor, raw


def old_while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: Any = False,
    name: str | None = None,
) -> Any:
    """The signature before 0.11."""
    if isinstance(swap_memory, str):  # Before 0.8 the name came here.
        swap_memory, name = False, swap_memory
    return while_loop(cond, body, loop_vars, None, parallel_iterations, back_prop, swap_memory, name)


@also_called_as(old_while_loop, when=lambda *args, **_: len(args) > 3 and isinstance(args[3], int))
def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """Repeats `body` while `cond` holds. Turns run one after another, whatever `parallel_iterations` allows."""
    if parallel_iterations < 1:
        raise TypeError("parallel_iterations must be a positive integer.")
    if not callable(cond) or not callable(body):
        raise TypeError(f"{'body' if callable(cond) else 'cond'} must be callable.")
    if not nest.flatten(loop_vars):
        raise ValueError("No loop variables provided")
    with name_scope(name, "while", nest.flatten(loop_vars)) as scope:
        graph = get_default_graph()
        firsts = [_converted(value) for value in nest.flatten(loop_vars)]
        invariants = _invariants(loop_vars, firsts, shape_invariants)
        loop = Loop(graph.scopes.region, scope, back_prop)
        variables = [loop.add_variable(*pair) for pair in zip(nest.flatten(firsts, True), invariants)]
        currents = nest.pack_sequence_as(firsts, variables, expand_composites=True)
        arguments = nest.pack_sequence_as(loop_vars, currents)
        with graph.in_region(loop):
            proceed = convert_to_tensor(cond(*arguments))
            if proceed.dtype.base_dtype is not dtypes.bool:
                raise TypeError(f"cond must return a boolean scalar, but it returned {proceed!r}")
            proceed.static_shape.with_rank(0)
            if maximum_iterations is not None:
                proceed = raw.LogicalAnd(_below_limit(loop, maximum_iterations), proceed)
            loop.predicate = raw.Identity(proceed, name="LoopCond")
            returned = body(*arguments)
            if not nest.is_sequence(returned):
                returned = [returned]
            nest.assert_same_structure(list(arguments), list(returned), check_types=False)
            nexts = [_converted(value, like) for value, like in zip(nest.flatten(returned), currents)]
            for variable, value in zip(variables, nest.flatten(nexts, True), strict=True):
                loop.set_next(variable, _fitted(value, variable))
        results = nest.pack_sequence_as(nexts, [loop.add_exit(each) for each in variables], expand_composites=True)
    packed = nest.pack_sequence_as(returned, results)
    return packed[0] if len(results) == 1 and not return_same_structure else packed


def _converted(value: Any, like: Any = None) -> Any:
    if isinstance(value, Composite) and not (isinstance(value, IndexedSlices) and isinstance(like, Tensor)):
        return value
    return convert_to_tensor(value, preferred_dtype=None if like is None else like.dtype)


def _invariants(loop_vars: Any, firsts: list[Any], given: Any) -> list[Shape]:
    """The shape that each tensor among the loop variables keeps."""
    if given is None:
        shapes: list[Any] = [None] * len(firsts)
    else:
        nest.assert_same_structure(loop_vars, given, check_types=False)
        shapes = [getattr(each, "shape", each) for each in nest.flatten(given)]  # A `TensorSpec` has one.
        if not all(isinstance(shape, TensorShape) for shape in shapes):
            raise ValueError("`shape_invariants` must be a (possibly nested) list of shapes.")
    invariants = []
    for value, shape in zip(firsts, shapes):
        if isinstance(value, SparseTensor):
            invariants += value.component_shapes(value.dense_shape.static_shape if shape is None else to_shape(shape))
        elif shape is None:
            invariants += [part.static_shape for part in nest.flatten(value, expand_composites=True)]
        elif isinstance(value, Composite):
            invariants += value.component_shapes(to_shape(shape))
        else:
            invariants.append(to_shape(shape))
    for first, invariant in zip(nest.flatten(firsts, expand_composites=True), invariants):
        if not first.static_shape.is_compatible_with(invariant):
            raise ValueError(
                f"The shape invariant specified for {first.name} is not compatible with the initial shape of the "
                f"loop variable. It enters the loop with shape {first.static_shape}, but the invariant is {invariant}."
            )
    return invariants


def _below_limit(loop: Loop, limit: Any) -> Tensor:
    limit = convert_to_tensor(limit, name="maximum_iterations")
    if limit.static_shape.rank:
        raise ValueError(f"maximum_iterations must be a scalar, saw shape: {limit.shape}")
    with limit.graph.in_region(loop.parent):
        zero = constant(0, limit.dtype, name="iteration_counter")
    turn = loop.add_variable(zero, SCALAR)
    loop.set_next(turn, turn + 1)
    return turn < limit


def _fitted(value: Tensor, variable: Tensor) -> Tensor:
    """Checks a variable's next value against the dtype and shape that it must keep."""
    first = variable.op.inputs[0]
    if value.dtype.base_dtype is not variable.dtype:
        raise ValueError(
            f"Input tensor '{first.name}' enters the loop with type {variable.dtype.name}, but has type "
            f"{value.dtype.name} after one iteration."
        )
    if not variable.static_shape.is_compatible_with(value.static_shape):
        raise ValueError(
            f"Input tensor '{first.name}' enters the loop with shape {variable.shape}, but has shape {value.shape} "
            "after one iteration, so that shape is not an invariant for the loop. To let it vary, give tf.while_loop "
            "a less specific one in `shape_invariants`."
        )
    if variable.static_shape.merge(value.static_shape) == value.static_shape:
        return value
    # We may know less about this shape than TensorFlow would, so the check waits for the run.
    return raw.EnsureShape(value, shape=variable.static_shape, name="shape_invariants")
