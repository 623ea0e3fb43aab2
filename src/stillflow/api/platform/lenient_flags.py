"""`tf.flags` before 1.5: argparse, which passes over unknown flags and keeps defaults of any type."""

import argparse
from collections.abc import Iterable
from typing import Any

_parser = argparse.ArgumentParser()
_required: list[str] = []


class LenientFlags:
    """Parses the command line at the first use. Programs reach for the keys `__flags` and `__parsed`."""

    def __init__(self) -> None:
        vars(self).update({"__flags": {}, "__parsed": False})

    def _parse_flags(self, args: list[str] | None = None) -> list[str]:
        """Returns the arguments that are not ours."""
        parsed, others = _parser.parse_known_args(args)
        vars(self)["__flags"].update(vars(parsed))
        vars(self)["__parsed"] = True
        for name in _required:
            if getattr(parsed, name, None) is None:
                raise AttributeError(f"Flag --{name} must be specified.")
        return others

    def _values(self) -> dict[str, Any]:
        if not vars(self)["__parsed"]:
            self._parse_flags()
        return vars(self)["__flags"]

    def __getattr__(self, name: str) -> Any:
        # Tools probe for special names, and `copy` and `pickle` do so before there are any values.
        if name.startswith("__") or name not in self._values():
            raise AttributeError(name)
        return self._values()[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self._values()[name] = value


FLAGS = LenientFlags()


def _define(name: str, default: Any, docstring: str | None, **options: Any) -> None:
    _parser.add_argument(f"--{name}", default=default, help=docstring and docstring.replace("%", "%%"), **options)


def DEFINE_string(flag_name: str, default_value: Any, docstring: str | None) -> None:
    _define(flag_name, default_value, docstring, type=str)


def DEFINE_integer(flag_name: str, default_value: Any, docstring: str | None) -> None:
    _define(flag_name, default_value, docstring, type=int)


def DEFINE_float(flag_name: str, default_value: Any, docstring: str | None) -> None:
    _define(flag_name, default_value, docstring, type=float)


def DEFINE_boolean(flag_name: str, default_value: Any, docstring: str | None) -> None:
    """Takes `--name`, `--noname`, `--name=false` and `--name false`."""
    _define(flag_name, default_value, docstring, nargs="?", const=True, type=_is_true)
    _define(f"no{flag_name}", default_value, None, action="store_false", dest=flag_name.replace("-", "_"))


def _is_true(text: str) -> bool:
    return text.lower() in ("1", "t", "true")


def mark_flag_as_required(flag_name: str) -> None:
    _required.append(flag_name)


def mark_flags_as_required(flag_names: Iterable[str]) -> None:
    _required.extend(flag_names)
