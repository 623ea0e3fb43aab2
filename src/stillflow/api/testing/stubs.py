"""`tf.test.StubOutForTesting`: replaces attributes until it is told to put them back."""

import inspect
from contextlib import ExitStack
from typing import Any
from unittest import mock


class StubOutForTesting:
    def __init__(self) -> None:
        self._plain, self._smart = ExitStack(), ExitStack()

    def Set(self, parent: Any, child_name: str, new_child: Any) -> None:
        self._plain.enter_context(mock.patch.object(parent, child_name, new_child))

    def SmartSet(self, obj: Any, attr_name: str, new_attr: Any) -> None:
        """An attribute that an instance only inherits is replaced in its class."""
        inherits = not (inspect.ismodule(obj) or inspect.isclass(obj) or attr_name in getattr(obj, "__dict__", ()))
        self._smart.enter_context(mock.patch.object(type(obj) if inherits else obj, attr_name, new_attr))

    def UnsetAll(self) -> None:
        self._plain.close()

    def SmartUnsetAll(self) -> None:
        self._smart.close()

    def CleanUp(self) -> None:
        self.SmartUnsetAll()
        self.UnsetAll()

    __del__ = CleanUp

    def __enter__(self) -> "StubOutForTesting":
        return self

    def __exit__(self, *exception: object) -> None:
        self.CleanUp()
