"""`tf.py_function`, which input pipelines use to reach Python through `tensor.numpy()`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.graph import Graph
from stillflow.graph.literals import to_array
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import DType, raw
from stillflow.ops.declaration import as_array
from stillflow.ops.effects.python_functions import Callback
from stillflow.runtime.session import Session


class _Value(np.ndarray):
    """What the function gets in place of an eager tensor."""

    def numpy(self) -> Any:
        return np.asarray(self)[()]


def _evaluating(func: Callable[..., Any], types: list[DType]) -> Callable[..., list[Any]]:
    """The ops that the function builds go to a graph of their own, which runs when it returns."""

    def call(*arguments: Any) -> list[Any]:
        with Graph().as_default() as graph:
            returned = func(*[as_array(argument).view(_Value) for argument in arguments])
            if not types:
                return []
            results = list(returned) if len(types) > 1 or _is_list_of_one(returned) else [returned]
            if len(results) != len(types):
                raise ValueError(f"The function returns {len(results)} values, but Tout has {len(types)} types.")
            if not graph.version:
                return list(map(to_array, results, types))
            with Session(graph=graph) as session:
                return session.run(list(map(convert_to_tensor, results, types)))

    return call


def _is_list_of_one(returned: Any) -> bool:
    return isinstance(returned, list | tuple) and len(returned) == 1


def py_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    is_list = isinstance(Tout, list | tuple)
    types = [dtypes.as_dtype(dtype) for dtype in (Tout if is_list else [Tout])]
    callback = Callback(_evaluating(func, types))
    with name_scope(name, "EagerPyFunc", inp) as scope:
        outputs = raw.EagerPyFunc(inp, token=callback.token, Tout=types, name=scope)
        if not outputs:
            return get_default_graph().get_operation_by_name(scope[:-1])
    return outputs if is_list else outputs[0]
