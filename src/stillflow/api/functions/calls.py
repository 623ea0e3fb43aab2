"""The functions of `functional_ops` that take `Defun`s."""

from collections.abc import Sequence
from typing import Any

from stillflow.graph.conversion import convert_n_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import Function
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import DType, Tensor, raw


def _result_types(function: Function) -> list[DType]:
    return [tensor.dtype for tensor in function.results]


def _without_captures(*functions: Any) -> None:
    if any(function.captured_inputs for function in functions):
        raise NotInStillflowError("a functional loop whose functions capture tensors")


def partitioned_call(
    args: Sequence[Any],
    f: Any,
    tout: Any = None,
    executing_eagerly: Any = None,
    config: Any = None,
    executor_type: Any = None,
) -> Any:
    """`config` and `executor_type` choose among TensorFlow's executors, which all give the same results."""
    types = _result_types(f.graph_function) if tout is None else tout
    outputs = raw.StatefulPartitionedCall(convert_n_to_tensor(args), Tout=types, f=f)
    return outputs or get_default_graph().newest_operation()


def If(cond: Any, inputs: Sequence[Any], then_branch: Any, else_branch: Any, name: str | None = None) -> list[Tensor]:
    types = _result_types(then_branch.graph_function)
    return raw.If(cond, inputs, Tout=types, then_branch=then_branch, else_branch=else_branch, name=name)


def While(input_: Sequence[Any], cond: Any, body: Any, name: str | None = None, hostmem: Any = None) -> list[Tensor]:
    _without_captures(cond, body)
    return raw.While(input_, cond=cond, body=body, name=name)


def For(
    start: Any,
    limit: Any,
    delta: Any,
    inputs: Sequence[Any],
    body: Any,
    name: str | None = None,
    hostmem: Any = None,
    rewrite_with_while: bool | None = None,
) -> list[Tensor]:
    _without_captures(body)
    return raw.For(start, limit, delta, inputs, body=body, name=name)


def Gradient(inputs: Sequence[Any], f: Any, name: str | None = None) -> list[Tensor]:
    return raw.SymbolicGradient(inputs, Tout=[tensor.dtype for tensor in f.graph_function.arguments], f=f, name=name)
