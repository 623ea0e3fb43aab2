"""`vectorized_map` and `parallel_for`. They are loops here, with the same results."""

from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.loops import while_loop
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import constant, constant_value, convert_to_tensor
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import SCALAR, Shape, Tensor, raw


def pfor(loop_fn: Callable[[Tensor], Any], iters: Any, parallel_iterations: int | None = None) -> Any:
    """Stacks what `loop_fn` gives for each index. The types are learnt from the one call that builds the body."""
    graph = get_default_graph()
    results: list[Any] = []

    def stacked(value: Any, index: Tensor) -> Tensor:
        value, loop = convert_to_tensor(value), index.op.loop
        assert loop is not None
        with graph.building_in(loop.parent):
            rows = TensorArray(value.dtype, count, element_shape=value.shape)
        flow = loop.add_variable(rows.flow, SCALAR)
        loop.set_next(flow, rows.with_components([flow]).write(index, value).flow)
        last = loop.add_exit(flow)
        with graph.building_in(loop.parent):
            whole = rows.with_components([last]).stack()
        whole.set_shape(Shape([constant_value(count)]) + value.static_shape)
        return whole

    def turn(index: Tensor) -> Tensor:
        results.append(
            nest.map_structure(lambda value: None if value is None else stacked(value, index), loop_fn(index))
        )
        return index + 1

    with name_scope(None, "pfor", [iters]):
        count = raw.Cast(convert_to_tensor(iters), DstT=dtypes.int32)
        while_loop(lambda index: index < count, turn, [constant(0)])
    return results[0]


def for_loop(loop_fn: Callable[[Tensor], Any], loop_fn_dtypes: Any, iters: Any, parallel_iterations: Any = None) -> Any:
    return nest.pack_sequence_as(loop_fn_dtypes, nest.flatten(pfor(loop_fn, iters)))


def vectorized_map(fn: Callable[[Any], Any], elems: Any) -> Any:
    tensors = nest.map_structure(convert_to_tensor, elems)
    first = nest.flatten(tensors)[0]
    count = first.shape.with_rank_at_least(1).static[0]
    return pfor(
        lambda index: fn(nest.map_structure(lambda tensor: raw.GatherV2(tensor, index, 0), tensors)),
        raw.Shape(first)[0] if count is None else count,
    )
