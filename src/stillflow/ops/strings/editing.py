"""Ops that measure or change each string by itself."""

import base64
import re
from typing import Any, ClassVar, Literal

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.conversions import OF_TEXT, map_elements

Unit = Literal["BYTE", "UTF8_CHAR"]

_CHARACTER = re.compile(rb"(?s).[\x80-\xbf]*")
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_BASE64 = re.compile(rb"[\w-]*")


class OnEachString(Op):
    def apply(self, text: bytes) -> Any:
        raise NotImplementedError

    def shape_rule(self, input: Spec) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return map_elements(self.apply, self.output_dtypes()[0], input)


text_to_text = op("input: string", "output: string", **OF_TEXT)


@op("input: string", "output: int32", **OF_TEXT)
class StringLength(OnEachString):
    unit: Unit = "BYTE"

    def apply(self, text: bytes) -> int:
        return len(text if self.unit == "BYTE" else text.translate(None, _CONTINUATIONS))


@text_to_text
class StringStrip(OnEachString):
    def apply(self, text: bytes) -> bytes:
        return text.strip()


@text_to_text
class StringLower(OnEachString):
    method: ClassVar[str] = "lower"
    encoding: str = ""

    def apply(self, text: bytes) -> bytes:
        if not self.encoding:
            return getattr(text, self.method)()
        if self.encoding != "utf-8":
            raise invalid(f"only utf-8 or '' (no encoding) is supported, received {self.encoding}")
        return getattr(text.decode(errors="replace"), self.method)().encode()


@text_to_text
class StringUpper(StringLower):
    method = "upper"


@text_to_text
class EncodeBase64(OnEachString):
    pad: bool = False

    def apply(self, text: bytes) -> bytes:
        encoded = base64.urlsafe_b64encode(text)
        return encoded if self.pad else encoded.rstrip(b"=")


@text_to_text
class DecodeBase64(OnEachString):
    def apply(self, text: bytes) -> bytes:
        digits = text if len(text) % 4 else text.removesuffix(b"=").removesuffix(b"=")
        if not _BASE64.fullmatch(digits):
            raise invalid("Invalid character found in base64. It must be web-safe, with - and _ for + and /.")
        if len(digits) % 4 == 1:
            raise invalid("Base64 string length cannot be 1 modulo 4.")
        return base64.urlsafe_b64decode(digits + b"==")


@op("input: string, pos: T, len: T", "output: string", T=dtypes.INDEX, **OF_TEXT)
class Substr(Op):
    unit: Unit = "BYTE"

    def shape_rule(self, input: Spec, pos: Spec, length: Spec) -> Shape:
        return input.shape.broadcast(pos.shape.merge(length.shape))

    def kernel(self, xp: Namespace, input: Array, pos: Array, length: Array) -> Array:
        if pos.shape != length.shape:
            raise invalid(f"pos and len should have the same shape, got: {Shape(pos.shape)} and {Shape(length.shape)}")
        return map_elements(self._cut, dtypes.string, *np.broadcast_arrays(input, pos, length))

    def _cut(self, text: bytes, pos: int, length: int) -> bytes:
        units: Any = text if self.unit == "BYTE" else _CHARACTER.findall(text)
        if abs(pos) > len(units):
            raise invalid(f"pos {pos} out of range for string {text!r}")
        start = pos + len(units) if pos < 0 else pos
        kept = units[start : None if length < 0 else start + length]
        return kept if self.unit == "BYTE" else b"".join(kept)
