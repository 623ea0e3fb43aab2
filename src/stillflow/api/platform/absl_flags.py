"""`tf.flags` from 1.5: what it adds to `absl.flags`."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import absl.app  # noqa: F401  Defines --logtostderr and the other flags that every TensorFlow program accepts.
from absl import flags

# Makes --help list a flag under the module that called our DEFINE_ function.
flags.disclaim_key_flags()

# TensorFlow brought this flag of absl's only from 1.14 on, and many older programs have their own.
flags.FLAGS["log_dir"].allow_override = True


class SelfParsingFlags:
    """absl's flag values, except that reading a flag too early parses the command line and is no error."""

    def __init__(self, values: flags.FlagValues) -> None:
        vars(self)["__wrapped"] = values  # Programs reach for this key.

    @property
    def _values(self) -> Any:
        return vars(self)["__wrapped"]

    def __getattr__(self, name: str) -> Any:
        values = self._values
        if not values.is_parsed() and name in values:
            values(sys.argv)
        return getattr(values, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._values, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._values, name)

    def __getitem__(self, name: str) -> flags.Flag:
        return self._values[name]

    def __setitem__(self, name: str, flag: flags.Flag) -> None:
        self._values[name] = flag

    def __call__(self, argv: list[str], known_only: bool = False) -> list[str]:
        return self._values(argv, known_only)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __dir__(self) -> list[str]:
        return dir(self._values)

    def __str__(self) -> str:
        return str(self._values)

    def __getstate__(self) -> Any:
        return self._values.__getstate__()


FLAGS = SelfParsingFlags(flags.FLAGS)

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


def _with_old_keywords(define: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(define, assigned=("__name__", "__qualname__", "__doc__"))
    def define_flag(*args: Any, **keywords: Any) -> Any:
        old = {_OLD_KEYWORDS[keyword]: keywords.pop(keyword) for keyword in _OLD_KEYWORDS.keys() & keywords.keys()}
        return define(*args, **old, **keywords)

    return define_flag


DEFINE_string = _with_old_keywords(flags.DEFINE_string)
DEFINE_boolean = _with_old_keywords(flags.DEFINE_boolean)
DEFINE_integer = _with_old_keywords(flags.DEFINE_integer)
DEFINE_float = _with_old_keywords(flags.DEFINE_float)
mark_flag_as_required = flags.mark_flag_as_required
mark_flags_as_required = flags.mark_flags_as_required
