"""`training_ops.apply_adam(...)` and its kin, which programs call from their own optimizers."""

import re
from collections.abc import Callable
from typing import Any

from stillflow.graph.registry import all_declarations
from stillflow.ops import raw


class _Functions:
    """A function in snake case for each op type that matches. It takes the inputs, then the attrs, then `name`."""

    def __init__(self, pattern: str) -> None:
        for op_type, declaration in all_declarations().items():
            if re.fullmatch(pattern, op_type):
                name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", op_type).lower()
                setattr(self, name, _function(declaration.signature))


def _function(signature: Any) -> Callable[..., Any]:
    count, options = len(signature.inputs), [*signature.attrs, "name"]

    def build(*args: Any, **kwargs: Any) -> Any:
        if len(args) > count + len(options):
            raise TypeError(f"{signature.type} takes at most {count + len(options)} arguments")
        return getattr(raw, signature.type)(*args[:count], **dict(zip(options, args[count:])), **kwargs)

    return build


updates = _Functions(r"(Resource)?(Sparse)?Apply\w+")
