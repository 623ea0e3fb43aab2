"""State that lives in Python, saved as a string."""

from __future__ import annotations

import abc
import functools
from collections.abc import Sequence
from typing import Any

from stillflow.api.effects.python_functions import py_func
from stillflow.api.platform.text import as_bytes
from stillflow.api.saving.saveables import SaveableObject, SaveSpec
from stillflow.api.tracking.trackable import Trackable
from stillflow.graph import dtypes
from stillflow.ops import Tensor


class PythonState(Trackable, abc.ABC):
    @abc.abstractmethod
    def serialize(self) -> bytes | str: ...

    @abc.abstractmethod
    def deserialize(self, string_value: bytes) -> None: ...

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"py_state": functools.partial(_StateSaveable, self)}


class _StateSaveable(SaveableObject):
    def __init__(self, state: PythonState, name: str) -> None:
        text = py_func(lambda: as_bytes(state.serialize()), [], dtypes.string)
        super().__init__(text, [SaveSpec(text, "", name)], name)
        self._state = state

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        return py_func(self._state.deserialize, restored_tensors, [])
