"""Gives an op the kind of function that TensorFlow generates for it, in which attrs may be positional too."""

import functools
import inspect
import keyword
import re
from collections.abc import Callable
from typing import Any

from stillflow.graph import registry
from stillflow.ops.builder import build

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def function_name(op_type: str) -> str:
    """`Conv2DBackpropInput` gives `conv2d_backprop_input`, and `Assert` gives `_assert`."""
    name = _WORD_START.sub("_", op_type).lower()
    return f"_{name}" if keyword.iskeyword(name) else name


@functools.cache
def wrapper(op_type: str) -> Callable[..., Any]:
    """Its parameters are the inputs, the attrs that have no default, the other attrs, and `name`."""
    declaration = registry.declaration_of(op_type)
    declared = declaration.signature
    inferred = {attr for argument in declared.inputs for attr in (argument.type_attr, argument.count_attr)}
    attrs = [attr for attr in declared.attrs if attr not in inferred and not attr.startswith("_")]
    defaults = {attr: getattr(declaration, attr) for attr in attrs if hasattr(declaration, attr)} | {"name": None}
    keys = [*(argument.name for argument in declared.inputs), *(a for a in attrs if a not in defaults), *defaults]
    parameters = {f"{key}_" if keyword.iskeyword(key) else key: key for key in keys}
    kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    signature = inspect.Signature(
        [inspect.Parameter(name, kind, default=defaults.get(key, required)) for name, key in parameters.items()]
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        return build(declared, **{parameters[name]: value for name, value in given.items()})

    function.__name__ = function.__qualname__ = function_name(op_type)
    function.__doc__ = declaration.__doc__
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function
