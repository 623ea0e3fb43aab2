"""Calls from before 0.8, when an embedding was as wide as the input of its cell."""

import functools
import inspect
from numbers import Real
from typing import Any

from stillflow.api.old_calls import Function
from stillflow.graph.releases import Change
from stillflow.graph.tensor_shape import Dimension

_YOUNGER = {"num_decoder_symbols", "update_embedding_for_previous"}


def embedding_size_from_cell(function: Function) -> Function:
    """Lets a call leave `embedding_size` out, so that later positional arguments stand one place earlier."""
    names = list(inspect.signature(function).parameters)
    position = names.index("embedding_size")
    later = [name for name in names[position + 1 :] if name not in _YOUNGER]

    def has_size(rest: tuple[Any, ...]) -> bool:
        if not rest or isinstance(rest[0], bool) or not isinstance(rest[0], Real | Dimension):
            return False
        return later[0] != "num_heads" or bool(Change.EMBEDDING_SIZE_ARGUMENT)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        rest = args[position:]
        if "embedding_size" in kwargs or has_size(rest) or len(rest) > len(later):
            return function(*args, **kwargs)
        given = dict(zip(names[:position] + later, args))
        size = getattr(given.get("cell", kwargs.get("cell")), "input_size", None)
        if size is None:
            raise TypeError(f"{function.__qualname__} needs an embedding_size, or a cell that has an input_size")
        return function(**given, **kwargs, embedding_size=size)

    return call
