"""`xp` on one GPU: PyTorch's namespace, with arrays made there and the means to move them."""

from __future__ import annotations

import functools
import math
import sys
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from stillflow.backends import Array, numpy_namespace, torch_namespace
from stillflow.backends.torch_namespace import TORCH_DTYPES

_NUMPY_VALUES = (np.ndarray, np.generic)
_SCALARS_KEPT = 512


def is_on_gpu(value: Any) -> bool:
    return type(value) is torch.Tensor


def downloaded(tensor: Array) -> np.ndarray:
    """A copy that owns its memory. This waits for the GPU."""
    array = np.empty(tensor.shape, torch_namespace.dtype(tensor))
    torch.from_numpy(array).copy_(tensor)
    return array


def to_host(value: Any) -> Any:
    """What is not on a GPU is returned as it is. What was `put` there comes back with no copy and no wait."""
    if type(value) is not torch.Tensor:
        return value
    original = getattr(value, "original", None)
    return downloaded(value) if original is None else original


class Held:
    """A tensor, and whether anything else refers to it or to its memory."""

    __slots__ = ("_storage", "tensor")

    def __init__(self, tensor: Array) -> None:
        self.tensor, self._storage = tensor, tensor.untyped_storage()

    def references(self) -> tuple[int, int]:
        return sys.getrefcount(self.tensor), torch._C._storage_Use_Count(self._storage._cdata)

    @property
    def is_shared(self) -> bool:
        return self.references() != _ALONE


def _references_when_alone() -> tuple[int, int]:
    probe = Held(torch.zeros(1, device="cpu"))
    return probe.references()


_ALONE = _references_when_alone()


class Gpu:
    """Also works on PyTorch's "cpu" device, which lets a machine with no GPU test all that uses it."""

    is_on_gpu, to_numpy = staticmethod(is_on_gpu), staticmethod(to_host)

    def __init__(self, name: str) -> None:
        self.device = torch.device(name)
        self._constants: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()
        self._scalar = functools.lru_cache(_SCALARS_KEPT)(self._new_scalar)
        vars(self).update((key, item) for key, item in vars(torch_namespace).items() if not hasattr(Gpu, key))

    if TYPE_CHECKING:
        # The functions of `torch_namespace`.
        def __getattr__(self, name: str) -> Any: ...

    def uploaded(self, value: Any) -> Array:
        """A contiguous copy, made without waiting for the GPU."""
        tensor = value if is_on_gpu(value) else torch_namespace.asarray(value)
        return tensor.to(self.device, non_blocking=True, copy=True, memory_format=torch.contiguous_format)

    def hold(self, value: Any) -> Held:
        """A copy that may be written."""
        return Held(self.uploaded(value))

    def put(self, value: Any) -> Any:
        """The value on this GPU, for reading only. What a GPU cannot hold, such as text, is returned as it is."""
        if type(value) is torch.Tensor:
            return value if value.device == self.device else value.to(self.device)
        if not isinstance(value, _NUMPY_VALUES) or value.dtype not in TORCH_DTYPES:
            return value
        return self._copy_of(value) if value.ndim else self._scalar(value.dtype, value.tobytes())

    def constant(self, array: np.ndarray) -> Any:
        """`put` for an array that never changes. Plans share the copy."""
        if array.dtype not in TORCH_DTYPES:
            return array
        tensor = self._constants.get(id(array))
        if tensor is None:
            tensor = self._constants[id(array)] = self._copy_of(array)
        return tensor

    def _copy_of(self, value: Any) -> Array:
        tensor = self.uploaded(value)
        tensor.original = value
        return tensor

    def _new_scalar(self, dtype: np.dtype[Any], data: bytes) -> Array:
        return self._copy_of(np.frombuffer(data, dtype).reshape(()))

    @property
    def card(self) -> Any:
        return torch.cuda.get_device_properties(self.device)

    def synchronize(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)

    def asarray(self, x: Any, dtype: Any = None) -> Array:
        return self.put(x if is_on_gpu(x) else np.asarray(x, dtype))

    def full(self, shape: Sequence[int], value: Any, dtype: Any) -> Array:
        return self._empty(shape, dtype).fill_(value)

    def zeros(self, shape: Sequence[int], dtype: Any) -> Array:
        return self.full(shape, 0, dtype)

    def ones(self, shape: Sequence[int], dtype: Any) -> Array:
        return self.full(shape, 1, dtype)

    def arange(self, *bounds: int, dtype: Any = np.int64) -> Array:
        return torch.arange(*bounds, dtype=TORCH_DTYPES[np.dtype(dtype)], device=self.device)

    def maximum(self, x: Array, y: Any) -> Array:
        return torch.maximum(x, y) if is_on_gpu(y) else torch.clamp_min(x, y)

    def minimum(self, x: Array, y: Any) -> Array:
        return torch.minimum(x, y) if is_on_gpu(y) else torch.clamp_max(x, y)

    def stack(self, arrays: Sequence[Array], axis: int) -> Array:
        """This and `concatenate` also take host arrays, as a `TensorArray` may hold."""
        if any(map(is_on_gpu, arrays)):
            return torch.stack(list(map(self.put, arrays)), axis)
        return numpy_namespace.stack(arrays, axis)

    def concatenate(self, arrays: Sequence[Array], axis: int = 0) -> Array:
        if any(map(is_on_gpu, arrays)):
            return torch.cat(list(map(self.put, arrays)), axis)
        return np.concatenate(arrays, axis)

    def add_rows(self, x: Array, rows: Array, updates: Array) -> None:
        x.index_put_((rows,), updates, accumulate=True)  # `index_add_` would add in an order that varies.

    def generator(self, seed: int) -> Any:
        return torch.Generator(self.device).manual_seed(seed)

    def uniform(self, generator: Any, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        """Has no more bits than a number from 1 to 2, since with PyTorch's own, dropout's 1 + x can round to 2."""
        steps = 1 << np.finfo(dtype).nmant
        return self._empty(shape, dtype).random_(steps, generator=generator).div_(steps)

    def normal(self, generator: Any, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        return self._empty(shape, dtype).normal_(generator=generator)

    def truncated_normal(self, generator: Any, shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
        """Within two standard deviations."""
        mass = math.erf(math.sqrt(2))
        quantiles = self._empty(shape, np.promote_types(dtype, np.float32)).uniform_(-mass, mass, generator=generator)
        return torch_namespace.astype(quantiles.erfinv_().mul_(math.sqrt(2)).clamp_(-2, 2), dtype)

    def _empty(self, shape: Sequence[int], dtype: Any) -> Array:
        return torch.empty(tuple(shape), dtype=TORCH_DTYPES[np.dtype(dtype)], device=self.device)
