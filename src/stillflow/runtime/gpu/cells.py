"""`MirroredCell`: a variable that is copied to wherever it is read, and lives where it was last written."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.backends import Array
from stillflow.graph.shapes import Shape
from stillflow.ops import Cell

if TYPE_CHECKING:
    from stillflow.backends.gpu_namespace import Gpu, Held


class MirroredCell(Cell):
    """A write drops every other copy. `value` is then fetched when asked for, so host code needs to know nothing."""

    __slots__ = ("_copies", "_is_on_host")

    def __init__(self, name: str, declared_shape: Shape) -> None:
        super().__init__(name, declared_shape)
        self._copies: dict[Gpu, Held] = {}
        self._is_on_host = True

    def __getattr__(self, name: str) -> Any:
        if name != "value":
            raise AttributeError(name)
        with self.lock:
            if not self._is_on_host:
                gpu, held = next(iter(self._copies.items()))
                self.value, self._is_on_host = gpu.to_numpy(held.tensor), True
            try:
                return object.__getattribute__(self, name)  # Another thread may have fetched it meanwhile.
            except AttributeError:
                return super().__getattr__(name)

    @property
    def is_on_gpu(self) -> bool:
        return bool(self._copies)

    @property
    def is_initialized(self) -> bool:
        return self.is_on_gpu or super().is_initialized

    @property
    def current(self) -> Array:
        """The value with no copy made: from a GPU if one has it."""
        for held in tuple(self._copies.values()):
            return held.tensor
        return self.value

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.current.shape)

    def on(self, gpu: Gpu) -> Array:
        held = self._copies.get(gpu)
        if held is not None:
            return held.tensor
        with self.lock:
            value = self.current
            if not value.ndim and not self._copies:
                return gpu.put(value)  # A rate or a counter stays where the host can go on updating it.
            return self._copies.setdefault(gpu, gpu.hold(value)).tensor

    def writable_on(self, gpu: Gpu) -> Array:
        held = self._copies.get(gpu)
        if held is None or held.is_shared:
            held = gpu.hold(self.current if held is None else held.tensor)
        self._keep_only(gpu, held)
        return held.tensor

    def writable(self) -> np.ndarray:
        array = super().writable()
        self._copies = {}
        return array

    def assign(self, value: Any) -> None:
        with self.lock:
            if self._is_on_host:
                super().assign(value)
            else:
                self.value, self._is_on_host = np.array(value, order="C"), True
            self._copies = {}

    def assign_on(self, gpu: Gpu, value: Array) -> None:
        """The variable goes to where the value is."""
        if not gpu.is_on_gpu(value):
            self.assign(value)
            return
        with self.lock:
            self._keep_only(gpu, gpu.hold(value))

    def _keep_only(self, gpu: Gpu, held: Held) -> None:
        self._copies = {gpu: held}
        if self._is_on_host:
            self._is_on_host, self._lent = False, None
            with contextlib.suppress(AttributeError):  # It may never have had a value.
                del self.value
