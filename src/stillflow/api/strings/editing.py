"""Measuring, matching and changing each string."""

from typing import Any

from stillflow.ops import Tensor, raw


def string_length(input: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    return raw.StringLength(input, unit=unit, name=name)


def string_strip(input: Any, name: str | None = None) -> Tensor:
    return raw.StringStrip(input, name=name)


def string_lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    return raw.StringLower(input, encoding=encoding, name=name)


def string_upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    return raw.StringUpper(input, encoding=encoding, name=name)


def substr(input: Any, pos: Any, len: Any, name: str | None = None, unit: str = "BYTE") -> Tensor:
    return raw.Substr(input, pos, len, unit=unit, name=name)


def encode_base64(input: Any, pad: bool = False, name: str | None = None) -> Tensor:
    return raw.EncodeBase64(input, pad=pad, name=name)


def decode_base64(input: Any, name: str | None = None) -> Tensor:
    return raw.DecodeBase64(input, name=name)


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    if isinstance(pattern, str | bytes):
        return raw.StaticRegexFullMatch(input, pattern=pattern, name=name)
    return raw.RegexFullMatch(input, pattern, name=name)


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    is_static = isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes)
    build = raw.StaticRegexReplace if is_static else raw.RegexReplace
    return build(input, pattern=pattern, rewrite=rewrite, replace_global=replace_global, name=name)
