"""Cutting strings into tokens or characters, and putting those together again."""

from collections.abc import Callable
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.ragged.tensor import RaggedTensor, map_flat_values
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _is_ragged(result_type: str) -> bool:
    if result_type not in ("RaggedTensor", "SparseTensor"):
        raise ValueError("result_type must be 'RaggedTensor' or 'SparseTensor'.")
    return result_type == "RaggedTensor"


def _rows_of(tokens: SparseTensor) -> RaggedTensor:
    return RaggedTensor.from_value_rowids(tokens.values, tokens.indices[:, 0], tokens.dense_shape[0], validate=False)


def _along_a_new_axis(cut: Callable[[Tensor], RaggedTensor], input: Any) -> Any:
    """`cut` gives a row for each string of a vector. The pieces of a scalar are a plain tensor."""
    texts = input if isinstance(input, RaggedTensor) else convert_to_tensor(input, dtypes.string, "input")
    if (rank := texts.shape.ndims) is None:
        raise ValueError("Rank of `input` must be statically known.")
    if rank < 2:
        return cut(texts) if rank else cut(texts[None]).values  # type: ignore[arg-type]
    rows = texts if isinstance(texts, RaggedTensor) else RaggedTensor.from_tensor(texts)
    return rows.with_values(_along_a_new_axis(cut, rows.values))


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> Any:
    """Cuts at each byte of `sep`, which is a space by default."""
    sep = either("sep", sep, "delimiter", delimiter)
    with name_scope(name, "StringSplit", [source]):
        tokens = SparseTensor(*raw.StringSplit(source, " " if sep is None else sep, skip_empty=skip_empty))
        return _rows_of(tokens) if _is_ragged(result_type) else tokens


def string_split_v2(source: Any, sep: Any = None, maxsplit: int = -1) -> SparseTensor:
    return SparseTensor(*raw.StringSplitV2(source, "" if sep is None else sep, maxsplit=maxsplit))


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> Any:
    """Cuts at the whole of `sep`, or by default at runs of white space. The tokens lie along a new last axis."""
    input = either("input", input, "source", source)
    with name_scope(name, "StringSplit", [input]):
        if _is_ragged(result_type) or isinstance(input, RaggedTensor):
            rows = _along_a_new_axis(lambda texts: _rows_of(string_split_v2(texts, sep, maxsplit)), input)
            return rows if _is_ragged(result_type) else rows.to_sparse()
        texts = convert_to_tensor(input, dtypes.string, "input")
        if (texts.static_shape.rank or 0) <= 1:
            return string_split_v2(texts, sep, maxsplit)
        flat = string_split_v2(raw.Reshape(texts, [-1]), sep, maxsplit)
        shape = raw.ConcatV2([raw.Shape(texts, out_type=dtypes.int64), flat.dense_shape[1:]], 0)
        return SparseTensor(raw.SparseReshape(flat.indices, flat.dense_shape, shape)[0], flat.values, shape)


def bytes_split(input: Any, name: str | None = None) -> Any:
    with name_scope(name, "StringsByteSplit", [input]):
        return _along_a_new_axis(lambda texts: _rows_of(SparseTensor(*raw.StringSplit(texts, ""))), input)


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Any, Any]:
    def decode(texts: Tensor) -> RaggedTensor:
        splits, points, start = raw.UnicodeDecodeWithOffsets(
            texts,
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        )
        starts.append(start)
        return RaggedTensor(points, splits)

    starts: list[Tensor] = []
    with name_scope(name, "UnicodeDecodeWithOffsets", [input]):
        points = _along_a_new_axis(decode, input)
        return points, points.with_flat_values(starts[0]) if isinstance(points, RaggedTensor) else starts[0]


def unicode_decode(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    options = errors, replacement_char, replace_control_characters, name or "UnicodeDecode"
    return unicode_decode_with_offsets(input, input_encoding, *options)[0]


def unicode_split_with_offsets(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD, name: str | None = None
) -> tuple[Tensor, Tensor]:
    with name_scope(name, "UnicodeSplitWithOffsets", [input]):
        points, starts = unicode_decode_with_offsets(input, input_encoding, errors, replacement_char)
        return map_flat_values(
            lambda flat: unicode_encode(flat[:, None], input_encoding, errors, replacement_char), points
        ), starts


def unicode_split(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD, name: str | None = None
) -> Tensor:
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name or "UnicodeSplit")[0]


def unicode_encode(
    input: Any, output_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD, name: str | None = None
) -> Any:
    """The last axis holds the code points of each string."""
    options = {"output_encoding": output_encoding, "errors": errors, "replacement_char": replacement_char}
    with name_scope(name, "UnicodeEncode", [input]):
        if isinstance(input, RaggedTensor):
            if input.shape.ndims == 2:
                return raw.UnicodeEncode(input.values, input.row_splits, **options)
            return input.with_values(unicode_encode(input.values, output_encoding, errors, replacement_char))
        points = convert_to_tensor(input, dtypes.int32)
        if not points.static_shape.rank:
            raise ValueError("Rank of input_tensor must be statically known, and at least 1.")
        shape = raw.Shape(points)
        splits = raw.Range(0, raw.Prod(shape[:-1], 0) + 1, 1) * shape[-1]
        return raw.Reshape(raw.UnicodeEncode(raw.Reshape(points, [-1]), splits, **options), shape[:-1])


def unicode_transcode(
    input: Any,
    input_encoding: str,
    output_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> Tensor:
    return raw.UnicodeTranscode(
        input,
        input_encoding=input_encoding,
        output_encoding=output_encoding,
        errors=errors,
        replacement_char=replacement_char,
        replace_control_characters=replace_control_characters,
        name=name,
    )


def ngrams(
    data: Any,
    ngram_width: Any,
    separator: str = " ",
    pad_values: Any = None,
    padding_width: int | None = None,
    preserve_short_sequences: bool = False,
    name: str | None = None,
) -> Tensor:
    """Joins each run of neighbours along the last axis, for one width or for each of a list."""
    widths = list(ngram_width) if isinstance(ngram_width, list | tuple) else [ngram_width]
    if min(widths) < 1 or (padding_width is not None and padding_width < 1):
        raise ValueError(f"All widths must be greater than 0. Got {ngram_width} and {padding_width}")
    if padding_width is not None and pad_values is None:
        raise ValueError("pad_values must be provided if padding_width is set.")
    left, right = pad_values if isinstance(pad_values, list | tuple) else [pad_values or ""] * 2
    with name_scope(name, "StringNGrams", [data]):
        data = convert_to_tensor(data, dtypes.string, "data")
        shape = raw.Shape(data)
        rows = raw.Prod(shape[:-1], 0)
        grams, splits = raw.StringNGrams(
            raw.Reshape(data, [-1]),
            raw.Range(0, rows + 1, 1) * shape[-1],
            separator=separator,
            ngram_widths=widths,
            left_pad=left,
            right_pad=right,
            pad_width=0 if pad_values is None else padding_width or -1,
            preserve_short_sequences=preserve_short_sequences,
        )
        return raw.Reshape(grams, raw.ConcatV2([shape[:-1], [splits[-1] // raw.Maximum(rows, 1)]], 0))
