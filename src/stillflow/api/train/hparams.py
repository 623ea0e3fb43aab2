"""`tf.contrib.training.HParams`."""

from __future__ import annotations

import json
import numbers
import re
from collections.abc import Mapping
from typing import Any

_ASSIGNMENT = re.compile(
    r"(?P<name>[a-zA-Z][\w.]*)(?:\[\s*(?P<index>\d+)\s*\])?\s*=\s*(?:(?P<one>[^,\[]*)|\[(?P<many>[^\]]*)\])(?:$|,\s*)"
)
_PROTO_KINDS = {bool: "bool", int: "int64", float: "float", str: "bytes", bytes: "bytes"}


class HParams:
    """Named settings as attributes. Each keeps the type of its first value."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # the type, and whether it is a list of that
        self._model_structure = model_structure
        if hparam_def is not None and kwargs:
            raise ValueError("hparam_def and initialization values are mutually exclusive")
        for name, value in (kwargs if hparam_def is None else _values_of_proto(hparam_def)).items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        is_list = isinstance(value, list | tuple)
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._hparam_types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        kind, is_list = self._hparam_types[name]
        if isinstance(value, list) and not is_list:
            raise ValueError(f"Must not pass a list for single-valued parameter: {name}")
        if is_list and not isinstance(value, list):
            raise ValueError(f"Must pass a list for multi-valued parameter: {name}.")
        setattr(self, name, [_cast(name, kind, item) for item in value] if is_list else _cast(name, kind, value))

    def del_hparam(self, name: str) -> None:
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def parse(self, values: str) -> HParams:
        """Takes text such as "rate=0.1,sizes=[64,32]"."""
        return self.override_from_dict(parse_values(values, {name: t[0] for name, t in self._hparam_types.items()}))

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def parse_json(self, values_json: str | bytes) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: int | None = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(_without_callables(self.values()), indent=indent, separators=separators, sort_keys=sort_keys)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._hparam_types:
            return default
        kind, is_list = self._hparam_types[key]
        if default is not None:
            try:
                if is_list != isinstance(default, list):
                    raise ValueError("Only one of them is a list.")
                for item in default if is_list else [default]:
                    _cast(key, kind, item)
            except ValueError as error:
                described = f"list<{kind}>" if is_list else kind
                message = f"Hparam '{key}' of type '{described}' is incompatible with default={default}. {error}"
                raise ValueError(message) from None
        return getattr(self, key)

    def __contains__(self, key: object) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"

    def to_proto(self, export_scope: str | None = None) -> Any:
        """Settings have no scope, so `export_scope` leaves them all in."""
        from stillflow.formats import messages

        entries = {}
        for name, value in self.values().items():
            kind, is_list = self._hparam_types[name]
            field = next((field for base, field in _PROTO_KINDS.items() if issubclass(kind, base)), None)
            if field is None:
                raise ValueError(f"Unsupported parameter type: {kind}")
            items = [item.encode() if isinstance(item, str) else item for item in (value if is_list else [value])]
            entries[name] = {f"{field}_list": {"value": items}} if is_list else {f"{field}_value": items[0]}
        return messages.HParamDef(hparam={key: messages.HParamDef.HParamType(**each) for key, each in entries.items()})

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: str | None = None) -> HParams:
        return HParams(hparam_def)


def _values_of_proto(proto: Any) -> dict[str, Any]:
    def plain(item: Any) -> Any:
        return item.decode() if isinstance(item, bytes) else item

    values = {}
    for name, entry in proto.hparam.items():
        field = entry.WhichOneof("kind")
        stored = getattr(entry, field)
        values[name] = list(map(plain, stored.value)) if field.endswith("_list") else plain(stored)
    return values


def _without_callables(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_callables(item) for key, item in value.items() if not callable(item)}
    return [_without_callables(item) for item in value if not callable(item)] if isinstance(value, list) else value


def _cast(name: str, kind: type, value: Any) -> Any:
    """Widens an integer to a float, and refuses any change that could lose something."""
    if kind is type(None):
        return value
    wider = next((base for base in (str | bytes, numbers.Integral, numbers.Number) if issubclass(kind, base)), object)
    if not isinstance(value, wider) or issubclass(kind, bool) != isinstance(value, bool):
        raise ValueError(f"Could not cast hparam '{name}' of type '{kind}' from value {value!r}")
    if isinstance(value, str) and kind is bytes:
        return value.encode()
    if isinstance(value, bytes) and kind is str:
        return value.decode()
    return value if isinstance(value, kind) else kind(value)


def parse_values(values: str, type_map: Mapping[str, type], ignore_unknown: bool = False) -> dict[str, Any]:
    """An assignment to an index, as in "sizes[1]=3", gives a dict from index to value."""
    parsed: dict[str, Any] = {}
    position = 0
    while position < len(values):
        match = _ASSIGNMENT.match(values, position)
        if match is None:
            raise ValueError(f"Malformed hyperparameter value: {values[position:]}")
        position, name, index = match.end(), match["name"], match["index"]
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"Unknown hyperparameter type for {name}")
        if match["many"] is None:
            value = _parsed(name, type_map[name], match["one"], values)
        elif index is None:
            value = [_parsed(name, type_map[name], item, values) for item in re.findall("[^ ,]+", match["many"])]
        else:
            raise ValueError("Assignment of a list to a list index.")
        key: Any
        holder, key = (parsed, name) if index is None else (parsed.setdefault(name, {}), int(index))
        if not isinstance(holder, dict) or key in holder:
            target = f"{name}[{index}]" if index is not None and isinstance(holder, dict) else name
            raise ValueError(f"Multiple assignments to variable '{target}' in {values}")
        holder[key] = value
    return parsed


def _parsed(name: str, kind: type, text: str, whole: str) -> Any:
    try:
        if kind is bool:
            return text.lower() == "true" if text in ("true", "True", "false", "False") else bool(int(text))
        return kind(text)
    except ValueError:
        message = f"Could not parse hparam '{name}' of type '{kind.__name__}' with value '{text}' in {whole}"
        raise ValueError(message) from None
