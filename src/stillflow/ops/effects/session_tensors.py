"""Values that stay in a session between runs, and the handles by which programs hold them."""

from __future__ import annotations

import itertools
import weakref

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import SCALAR, UNKNOWN, Array, Context, DType, Namespace, Op, Shape, Spec, invalid, op

_DEVICE = "/job:localhost/replica:0/task:0/device:CPU:0"


class _Name(str):
    """The text of a handle. The value lives for as long as this object does."""

    value: np.ndarray


class _Store:
    def __init__(self) -> None:
        self.numbers = itertools.count()
        self.names: weakref.WeakValueDictionary[str, _Name] = weakref.WeakValueDictionary()
        self.pinned: set[_Name] = set()  # given out raw, so that only a deletion frees them

    def value_of(self, handle: str) -> np.ndarray:
        if (name := self.names.get(handle)) is None:
            raise invalid(f"The tensor with handle '{handle}' is not in the session store.")
        return name.value

    def delete(self, handle: str) -> None:
        self.value_of(handle)
        name = self.names.pop(handle)
        self.pinned.discard(name)
        del name.value


class TensorHandle:
    """What fetching a `get_session_handle` gives. It can be fed in place of its value."""

    def __init__(self, store: _Store, name: _Name) -> None:
        self._store, self._name = store, name

    @property
    def handle(self) -> str:
        return self._name

    def __str__(self) -> str:
        return str(self._name)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._store.value_of(self._name), dtype, copy=copy)

    def eval(self) -> Array:
        self._check_owned()
        return self._store.value_of(self._name).copy()[()]

    def delete(self) -> None:
        self._check_owned()
        self._store.delete(self._name)

    def get_raw_handle(self) -> str:
        """Hands the value over: from now on it stays until `delete_session_tensor` runs."""
        self._store.pinned.add(self._name)
        return self._name

    def _check_owned(self) -> None:
        if self._name in self._store.pinned or self._name not in self._store.names:
            raise TypeError(f"Persistent tensor {self} may have already been deleted.")


def _text(handle: Array) -> str:
    item = handle.item()
    return item.decode() if isinstance(item, bytes) else str(item)


def _store_of(run: Context) -> _Store:
    return run.resource(_Store, _Store)


@op("value: T", "handle: string", context=True, differentiable=False, on="numpy")
class GetSessionHandle(Op):
    def shape_rule(self, value: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, run: Context, value: Array) -> Array:
        store = _store_of(run)
        text = f"{self.node_name};{next(store.numbers)};{_DEVICE}"
        name = store.names[text] = _Name(text)
        name.value = np.array(value)
        result = np.empty((), object)
        result.fill(TensorHandle(store, name))
        return result


@op("handle: string", "value: dtype", context=True, differentiable=False, on="numpy")
class GetSessionTensor(Op):
    dtype: DType

    def shape_rule(self, handle: Spec) -> Shape:
        handle.shape.with_rank(0)
        return UNKNOWN

    def kernel(self, xp: Namespace, run: Context, handle: Array) -> Array:
        value = _store_of(run).value_of(_text(handle))
        if value.dtype != self.dtype.numpy:
            raise invalid(f"The handle is that of a {dtypes.as_dtype(value.dtype).name}, not of a {self.dtype.name}.")
        return value


@op("handle: string", context=True, on="numpy")
class DeleteSessionTensor(Op):
    def shape_rule(self, handle: Spec) -> None:
        handle.shape.with_rank(0)

    def kernel(self, xp: Namespace, run: Context, handle: Array) -> None:
        _store_of(run).delete(_text(handle))
