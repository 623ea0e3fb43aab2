"""Gives an op the kind of function that TensorFlow generates for it, in which attrs may be positional too."""

import functools
import inspect
import keyword
import re
from collections.abc import Callable
from importlib import resources
from typing import Any

from stillflow.graph import registry
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops.builder import build
from stillflow.ops.declaration import Signature

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")

# The parameters that TensorFlow 1 renamed in Python alone. The op's own names work too, as they did before.
_RENAMED = {
    "ExpandDims": {"dim": "axis"},
    "Select": {"t": "x", "e": "y"},
    "Split": {"split_dim": "axis"},
    "SplitV": {"split_dim": "axis"},
    "Squeeze": {"squeeze_dims": "axis"},
    "Where": {"input": "condition"},
}


def function_name(op_type: str) -> str:
    """`Conv2DBackpropInput` gives `conv2d_backprop_input`."""
    return _WORD_START.sub("_", op_type).lower()


@functools.cache
def _recorded_orders() -> dict[str, list[str]]:
    """A declaration inherits attrs from its bases, so its own order is seldom TensorFlow's."""
    lines = resources.files(__package__).joinpath("attr_orders.txt").read_text().splitlines()[1:]
    return {op_type: attrs for op_type, *attrs in map(str.split, lines)}


def _defaults(declared: Signature) -> dict[str, Any]:
    """For each input and attr in positional order, and for `name`."""
    inferred = {attr for argument in declared.inputs for attr in (argument.type_attr, argument.count_attr)}
    attrs = [attr for attr in declared.attrs if attr not in inferred and not attr.startswith("_")]
    attrs.sort(key=lambda attr: hasattr(declared.declaration, attr))
    defaults: dict[str, Any] = {argument.name: inspect.Parameter.empty for argument in declared.inputs}
    missing: Any = inspect.Parameter.empty
    for attr in dict.fromkeys([*_recorded_orders().get(declared.type, ()), *attrs]):
        defaults[attr] = getattr(declared.declaration, attr, missing) if attr in attrs else None
        if defaults[attr] is not missing:
            missing = None  # Python lets no required parameter follow; `build` asks for it instead.
    return defaults | {"name": None}


@functools.cache
def wrapper(op_type: str) -> Callable[..., Any]:
    declared = registry.declaration_of(op_type).signature
    defaults = _defaults(declared)
    public = {key: f"{key}_" if keyword.iskeyword(key) else key for key in defaults} | _RENAMED.get(op_type, {})
    known = {"name", *declared.attrs, *(argument.name for argument in declared.inputs)}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(public[key], kind, default=defaults[key]) for key in defaults])

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(*args, **{public.get(key, key): value for key, value in kwargs.items()}).arguments
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        given = {key: bound[name] for key, name in public.items() if name in bound}
        for key in given.keys() - known:
            if given.pop(key) is not None:
                raise NotInStillflowError(f"the attr {key!r} of {op_type}")
        return build(declared, **given)

    function.__name__ = function.__qualname__ = function_name(op_type)
    function.__doc__ = declared.declaration.__doc__
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function
