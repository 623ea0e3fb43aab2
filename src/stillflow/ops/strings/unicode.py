"""Ops between encoded strings and code points."""

import codecs
import itertools
import sys
from collections.abc import Iterator
from typing import Literal

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.conversions import OF_TEXT
from stillflow.ops.strings.editing import OnEachString, text_to_text

OutputEncoding = Literal["UTF-8", "UTF-16-BE", "UTF-32-BE"]

_MARKS = {"utf-16": (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE), "utf-32": (codecs.BOM_UTF32_BE, codecs.BOM_UTF32_LE)}


class _Tolerant(Op):
    errors: Literal["strict", "replace", "ignore"] = "replace"
    replacement_char: int = 0xFFFD

    def stand_in(self, complaint: str) -> str:
        if self.errors == "strict":
            raise invalid(complaint)
        return chr(self.replacement_char) if self.errors == "replace" else ""


class _Decoding(_Tolerant):
    input_encoding: str
    replace_control_characters: bool = False

    def _codec(self, text: bytes) -> str:
        """With no byte order mark, text is big-endian, as the standard says and Python does not."""
        name = codecs.lookup(self.input_encoding).name
        is_unmarked = name in _MARKS and not text.startswith(_MARKS[name])
        return f"{name}-be" if is_unmarked else name

    def characters(self, text: bytes) -> Iterator[tuple[str, int]]:
        """Each with the offset at which it starts."""
        try:
            decoder = codecs.getincrementaldecoder(self._codec(text))()
        except LookupError:
            raise invalid(f"Could not create converter for input encoding: {self.input_encoding}") from None
        start = end = 0
        while end < len(text):
            end += 1
            try:
                found = decoder.decode(text[end - 1 : end], end == len(text))
            except UnicodeDecodeError as error:
                decoder.setstate((b"", decoder.getstate()[1]))
                found, end = self.stand_in("Invalid formatting on input string"), start + error.end
            if self.replace_control_characters and "" < found < " ":
                found = self.stand_in("Invalid formatting on input string")
            yield from ((character, start) for character in found)
            start = end - len(decoder.getstate()[0])


@text_to_text
class UnicodeTranscode(_Decoding, OnEachString):
    output_encoding: OutputEncoding

    def apply(self, text: bytes) -> bytes:
        return "".join(character for character, _ in self.characters(text)).encode(self.output_encoding)


_DECODED = "row_splits: Tsplits, char_values: int32"


@op("input: string", _DECODED, Tsplits=dtypes.INDEX, **OF_TEXT)
class UnicodeDecode(_Decoding):
    Tsplits: DType = dtypes.int64

    def shape_rule(self, input: Spec) -> list[Shape]:
        rows = input.shape.size
        return [Shape([None if rows is None else rows + 1]), Shape([None]), Shape([None])][
            : len(self.signature.outputs)
        ]

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        rows = [list(self.characters(text)) for text in input.ravel().tolist()]
        splits = np.cumsum([0, *map(len, rows)], dtype=self.Tsplits.numpy)
        values = np.array([ord(character) for row in rows for character, _ in row], np.int32)
        starts = np.array([start for row in rows for _, start in row], np.int64)
        return [splits, values, starts][: len(self.signature.outputs)]


@op("input: string", f"{_DECODED}, char_to_byte_starts: int64", Tsplits=dtypes.INDEX, **OF_TEXT)
class UnicodeDecodeWithOffsets(UnicodeDecode):
    pass


@op("input_values: int32, input_splits: Tsplits", "output: string", Tsplits=dtypes.INDEX, **OF_TEXT)
class UnicodeEncode(_Tolerant):
    output_encoding: OutputEncoding

    def shape_rule(self, values: Spec, splits: Spec) -> Shape:
        values.shape.with_rank(1)
        count = splits.shape.with_rank(1)[0]
        return Shape([count and count - 1])

    def kernel(self, xp: Namespace, values: Array, splits: Array) -> Array:
        characters = list(map(self._character, values.tolist()))
        rows = ("".join(characters[start:stop]) for start, stop in itertools.pairwise(splits.tolist()))
        return np.fromiter((row.encode(self.output_encoding) for row in rows), object)

    def _character(self, point: int) -> str:
        is_reserved = 0xD800 <= point <= 0xDFFF or 0xFDD0 <= point <= 0xFDEF or point & 0xFFFE == 0xFFFE
        if is_reserved or not 0 <= point <= sys.maxunicode:
            return self.stand_in("Code point is out of range for Unicode, or a noncharacter.")
        return chr(point)
