"""Cutting strings into tokens or characters, and putting those together again."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _check_result_type(result_type: str) -> None:
    if result_type == "RaggedTensor":
        raise NotInStillflowError("ragged tensors")
    if result_type != "SparseTensor":
        raise ValueError("result_type must be 'RaggedTensor' or 'SparseTensor'.")


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> SparseTensor:
    """Cuts at each byte of `sep`, which is a space by default."""
    _check_result_type(result_type)
    sep = either("sep", sep, "delimiter", delimiter)
    with name_scope(name, "StringSplit", [source]):
        return SparseTensor(*raw.StringSplit(source, " " if sep is None else sep, skip_empty=skip_empty))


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
        texts = convert_to_tensor(input, dtypes.string, "input")
        if texts.static_shape.rank == 0 and result_type == "RaggedTensor":
            return string_split_v2(texts[None], sep, maxsplit).values
        _check_result_type(result_type)
        if (texts.static_shape.rank or 0) <= 1:
            return string_split_v2(texts, sep, maxsplit)
        flat = string_split_v2(raw.Reshape(texts, [-1]), sep, maxsplit)
        shape = raw.ConcatV2([raw.Shape(texts, out_type=dtypes.int64), flat.dense_shape[1:]], 0)
        return SparseTensor(raw.SparseReshape(flat.indices, flat.dense_shape, shape)[0], flat.values, shape)


def _one_string(input: Any, function: str) -> Tensor:
    """As a vector. For more than one string, the result would be ragged."""
    text = convert_to_tensor(input, dtypes.string, "input")
    if text.static_shape.rank is None:
        raise ValueError("Rank of `input` must be statically known.")
    if text.static_shape.rank:
        raise NotInStillflowError(f"ragged tensors, which {function} gives for anything but a scalar")
    return text[None]


def bytes_split(input: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "StringsByteSplit", [input]):
        return raw.StringSplit(_one_string(input, "bytes_split"), "").values


def unicode_decode_with_offsets(
    input: Any,
    input_encoding: str,
    errors: str = "replace",
    replacement_char: int = 0xFFFD,
    replace_control_characters: bool = False,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    with name_scope(name, "UnicodeDecodeWithOffsets", [input]):
        return raw.UnicodeDecodeWithOffsets(
            _one_string(input, "decoding"),
            input_encoding=input_encoding,
            errors=errors,
            replacement_char=replacement_char,
            replace_control_characters=replace_control_characters,
        )[1:]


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
        return unicode_encode(points[:, None], input_encoding, errors, replacement_char), starts


def unicode_split(
    input: Any, input_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD, name: str | None = None
) -> Tensor:
    return unicode_split_with_offsets(input, input_encoding, errors, replacement_char, name or "UnicodeSplit")[0]


def unicode_encode(
    input: Any, output_encoding: str, errors: str = "replace", replacement_char: int = 0xFFFD, name: str | None = None
) -> Tensor:
    """The last axis holds the code points of each string."""
    with name_scope(name, "UnicodeEncode", [input]):
        points = convert_to_tensor(input, dtypes.int32)
        if not points.static_shape.rank:
            raise ValueError("Rank of input_tensor must be statically known, and at least 1.")
        shape = raw.Shape(points)
        splits = raw.Range(0, raw.Prod(shape[:-1], 0) + 1, 1) * shape[-1]
        options = {"output_encoding": output_encoding, "errors": errors, "replacement_char": replacement_char}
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
