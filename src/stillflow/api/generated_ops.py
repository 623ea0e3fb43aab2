"""What the `gen_*_ops` modules hold: for each declared op type, `snake_case` and the older `_snake_case`."""

import builtins
import functools
from collections.abc import Callable
from typing import Any

from stillflow.graph.registry import all_declarations
from stillflow.ops.generated import function_name, wrapper


@functools.cache
def _op_types() -> dict[str, str]:
    return {function_name(op_type): op_type for op_type in all_declarations() if not op_type.startswith("_")}


def __getattr__(name: str) -> Callable[..., Any]:
    if (op_type := _op_types().get(name.removeprefix("_"))) is None:
        raise AttributeError(name)
    return wrapper(op_type)


def __dir__() -> list[str]:
    """Without the names that `import *` would put in the place of Python's own."""
    return [name for name in _op_types() if not hasattr(builtins, name)]
