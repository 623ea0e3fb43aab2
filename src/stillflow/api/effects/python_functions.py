"""`tf.py_func`."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import raw
from stillflow.ops.effects.python_functions import Callback


def py_func(
    func: Callable[..., Any], inp: Sequence[Any], Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """Calls `func` on NumPy values in each run. With no `Tout`, a stateful one gives its op."""
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    is_list = isinstance(Tout, list | tuple)
    callback = Callback(func)
    build = raw.PyFunc if stateful else raw.PyFuncStateless
    with name_scope(name or ("PyFunc" if stateful else "PyFuncStateless"), values=inp) as scope:
        outputs = build(inp, token=callback.token, Tout=Tout if is_list else [Tout], name=scope)
        if not outputs and stateful:
            return get_default_graph().get_operation_by_name(scope[:-1])
    return outputs if is_list else outputs[0]


def numpy_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    return py_func(func, inp, Tout, name=name)
