"""The variables, attributes and items that a block of converted code assigns."""

from collections.abc import Callable
from typing import Any

UNSET: Any = object()


class Place:
    label: str
    is_scratch = False  # Each turn of the loop sets it before reading it, and nothing later reads it.

    def get(self) -> Any:
        try:
            return self._read()
        except (NameError, LookupError, AttributeError):
            return UNSET

    def set(self, value: Any) -> None:
        if value is self.get():
            return
        if value is UNSET:
            self._delete()
        else:
            self._write(value)

    def _read(self) -> Any:
        raise NotImplementedError

    def _write(self, value: Any) -> None:
        raise NotImplementedError

    def _delete(self) -> None:
        raise NotImplementedError


class Name(Place):
    """Takes `lambda: name`, whose closure or globals hold the variable."""

    def __init__(self, reader: Any, is_scratch: bool) -> None:
        self._reader, self.is_scratch = reader, is_scratch
        (self.label,) = reader.__code__.co_freevars or reader.__code__.co_names

    def _read(self) -> Any:
        return self._reader()

    def _write(self, value: Any) -> None:
        if self._reader.__closure__:
            self._reader.__closure__[0].cell_contents = value
        else:
            self._reader.__globals__[self.label] = value

    def _delete(self) -> None:
        if self._reader.__closure__:
            del self._reader.__closure__[0].cell_contents
        else:
            del self._reader.__globals__[self.label]


class Item(Place):
    def __init__(self, holder_and_key: Callable[[], tuple[Any, Any]]) -> None:
        self._locate = holder_and_key

    @property
    def label(self) -> str:  # type: ignore[override]
        return str(self._locate()[1])

    def _read(self) -> Any:
        holder, key = self._locate()
        return holder[key]

    def _write(self, value: Any) -> None:
        holder, key = self._locate()
        holder[key] = value

    def _delete(self) -> None:
        holder, key = self._locate()
        del holder[key]


class Attribute(Item):
    def _read(self) -> Any:
        return getattr(*self._locate())

    def _write(self, value: Any) -> None:
        setattr(*self._locate(), value)

    def _delete(self) -> None:
        delattr(*self._locate())
