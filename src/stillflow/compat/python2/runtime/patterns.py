"""Regular expressions on Python 2's strings, where `\\w` and its kin are ASCII unless `re.UNICODE` is given."""

import re
from collections.abc import Callable
from typing import Any

from stillflow.compat.python2.runtime.byte_strings import adopt_all, to_bytes, to_text

# Each method of a pattern, and how many arguments its function in `re` takes between the pattern and the flags.
METHODS = {"match": 1, "search": 1, "findall": 1, "finditer": 1, "split": 2, "sub": 3, "subn": 3}

_INLINE_UNICODE = re.compile(r"\(\?[a-zA-Z]*u")


def compile_pattern(pattern: Any, flags: int = 0) -> re.Pattern[Any]:
    if isinstance(pattern, bytes) and pattern.isascii():
        pattern = to_text(pattern)
    if isinstance(pattern, str):
        flags = int(flags) & ~re.LOCALE.value
        if not flags & re.UNICODE.value and not _INLINE_UNICODE.search(pattern):
            flags |= re.ASCII.value
    return re.compile(pattern, flags)


def method(name: str) -> Callable[..., Any]:
    def call(pattern: re.Pattern[Any], *arguments: Any, **options: Any) -> Any:
        if isinstance(pattern.pattern, str):
            return getattr(pattern, name)(*map(to_text, arguments), **options)
        return adopt_all(getattr(pattern, name)(*map(to_bytes, arguments), **options))

    return call


def function(name: str) -> Callable[..., Any]:
    call_method, count = method(name), METHODS[name]

    def call(pattern: Any, *arguments: Any, flags: int = 0, **options: Any) -> Any:
        if len(arguments) == count + 1:
            arguments, flags = arguments[:count], arguments[count]
        return call_method(compile_pattern(pattern, flags), *arguments, **options)

    return call
