"""Making strings: `str`, `unicode`, `%`, `format`, `encode` and their kin."""

import codecs
import string
from collections.abc import Iterable
from typing import Any

from stillflow.compat.old_libraries.operators import ARITHMETIC
from stillflow.compat.python2.runtime.byte_strings import ByteString, adopt, to_bytes, to_text

_BYTE_CODECS = {"hex", "base64", "zlib", "zip", "bz2"}


class _Float(float):
    def __str__(self) -> str:
        """Twelve digits, which programs put in the names of files."""
        return format(float(self), ".12")


def _shown(value: Any) -> Any:
    if type(value) is float:
        return _Float(value)
    return ByteString(value) if isinstance(value, bytes) else value


def to_str(value: Any = "", *decoding: str, **options: str) -> Any:
    if decoding or options:
        return decode(value, *decoding, **options)
    return ByteString(value) if isinstance(value, bytes | bytearray) else str(_shown(value))


def _to_byte_string(value: Any = "", *encoding: str, **options: str) -> Any:
    return encode(value, *encoding, **options) if encoding or options else ByteString(to_bytes(to_str(value)))


def _to_bytearray(*arguments: Any, **options: str) -> bytearray:
    return (
        bytearray(to_bytes(arguments[0])) if len(arguments) == 1 and not options else bytearray(*arguments, **options)
    )


# These names must stay the types that they are, so only their calls change.
CONVERSION_NAMES = frozenset({"str", "bytes", "bytearray"})


def conversion(function: Any) -> Any:
    if function is str:
        return to_str
    if function is bytes:
        return _to_byte_string
    return _to_bytearray if function is bytearray else function


class _NotUnicode(str):
    """Stands for a byte string in `isinstance`: a `str`, but no `unicode`."""


NOT_UNICODE = _NotUnicode()


class _UnicodeType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        if cls is not unicode:
            return super().__instancecheck__(value)
        return isinstance(value, str) and value is not NOT_UNICODE

    def __eq__(cls, other: object) -> bool:
        return other is cls or (cls is unicode and other is str)

    def __hash__(cls) -> int:
        return hash(str)


class unicode(str, metaclass=_UnicodeType):
    def __new__(cls, value: Any = "", *decoding: str, **options: str) -> Any:
        if decoding or options:
            text = decode(value, *decoding, **options)
        else:
            text = to_text(value.__unicode__() if hasattr(type(value), "__unicode__") else to_str(value))
        return text if cls is unicode else super().__new__(cls, text)


def representation(value: Any) -> str:
    return repr(adopt(value))


def interpolate(template: str, values: Any) -> str:
    if isinstance(values, tuple):
        values = tuple(map(_shown, values))
    elif type(values) is dict and "%(" in template:
        values = {name: _shown(value) for name, value in values.items()}
    return str(ARITHMETIC["mod"](template, _shown(values)))


def format_text(template: str, /, *values: Any, **named: Any) -> str:
    try:
        return template.format(*map(_shown, values), **{name: _shown(value) for name, value in named.items()})
    except TypeError as error:
        if "unsupported format string" not in str(error):
            raise
    return _Formatter().vformat(template, values, named)


class _Formatter(string.Formatter):
    def format_field(self, value: Any, specification: str) -> str:
        """An object with no format of its own was formatted as its `str`."""
        return format(str(value) if type(value).__format__ is object.__format__ else _shown(value), specification)


def join(separator: str, parts: Iterable[Any]) -> Any:
    parts = parts if type(parts) is list else list(parts)
    try:
        return separator.join(parts)
    except TypeError:
        if not any(isinstance(part, bytes) for part in parts):
            raise
    return ByteString(to_bytes(separator)).join(parts)


def encode(text: str | bytes, encoding: str = "utf-8", errors: str = "surrogateescape") -> Any:
    if encoding in _BYTE_CODECS:
        return ByteString(codecs.encode(to_bytes(text), encoding))
    if encoding.replace("-", "_") == "string_escape":
        return codecs.escape_encode(to_bytes(text))[0].decode()
    if encoding in ("rot13", "rot_13"):
        return codecs.encode(to_text(text), "rot13")
    return ByteString(to_text(text).encode(encoding, errors))


def decode(data: str | bytes, encoding: str = "utf-8", errors: str = "strict") -> Any:
    if encoding.replace("-", "_") == "string_escape":
        return ByteString(codecs.escape_decode(to_bytes(data))[0])
    return adopt(codecs.decode(to_bytes(data), encoding, errors))


def translate(text: str, table: Any, deleted: str | bytes = b"") -> Any:
    if table is None or isinstance(table, bytes) or (isinstance(table, str) and len(table) == 256):
        return to_text(to_bytes(text).translate(to_bytes(table), to_bytes(deleted)))
    return text.translate(table)


def character(code: int) -> str | bytes:
    return ByteString([code]) if 128 <= code < 256 else chr(code)


def ordinal(character: str | bytes) -> int:
    code = ord(character)
    return code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else code  # A byte that `surrogateescape` carries.
