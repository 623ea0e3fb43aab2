"""Keeping a tensor's value in the session, for later runs."""

from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.scopes import colocate_with
from stillflow.ops import Operation, Tensor, raw


def get_session_handle(data: Tensor, name: str | None = None) -> Tensor:
    """Fetching the result gives a `TensorHandle` for the value that `data` had in that run."""
    if not isinstance(data, Tensor):
        raise TypeError("`data` must be of type Tensor.")
    with colocate_with(data):
        return raw.GetSessionHandle(data, name=name)


def get_session_tensor(handle: Any, dtype: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """A placeholder for the text of any handle, and that handle's value.

    TensorFlow uses `handle` to find the device. Here all values are kept on the host.
    """
    holder = raw.Placeholder(dtype=dtypes.string)
    return holder, raw.GetSessionTensor(holder, dtype=dtype, name=name)


def delete_session_tensor(handle: Any, name: str | None = None) -> tuple[Tensor, Operation]:
    """A placeholder for the text of any handle, and the op that frees that handle's value."""
    holder = raw.Placeholder(dtype=dtypes.string)
    return holder, raw.DeleteSessionTensor(holder, name=name)
