import numpy as np
import pytest

from stillflow.formats import messages
from stillflow.formats.attrs import from_attr_value, to_attr_value
from stillflow.formats.tensors import from_tensor_proto, to_tensor_proto
from stillflow.graph import dtypes
from stillflow.graph.shapes import Shape

# The fields in which TensorFlow 1.15 puts one value, and several.
FIELDS = {
    "float32": ("float_val", "tensor_content"),
    "float64": ("double_val", "tensor_content"),
    "int64": ("int64_val", "tensor_content"),
    "uint32": ("uint32_val", "tensor_content"),
    "uint64": ("uint64_val", "tensor_content"),
    **dict.fromkeys(["int8", "int16", "int32", "uint8"], ("int_val", "tensor_content")),
    **dict.fromkeys(["float16", "bfloat16"], ("half_val", "half_val")),
    "uint16": ("int_val", "int_val"),
    "bool": ("bool_val", "bool_val"),
    "complex64": ("scomplex_val", "scomplex_val"),
    "complex128": ("dcomplex_val", "dcomplex_val"),
}


def tensor(dtype, dims, **fields):
    return messages.TensorProto(dtype=int(dtype), tensor_shape={"dim": [{"size": size} for size in dims]}, **fields)


@pytest.mark.parametrize("name", [*FIELDS, "qint8", "quint16"])
@pytest.mark.parametrize("shape", [(), (1,), (2, 3), (0, 2)])
def test_numbers_round_trip_in_tensorflows_fields(name, shape):
    array = (np.arange(np.prod(shape, dtype=int)) - 3).astype(dtypes.as_dtype(name).numpy).reshape(shape).T
    proto = to_tensor_proto(array)
    if name in FIELDS:
        used = [field.name for field, _ in proto.ListFields()][2:]
        assert used == ([FIELDS[name][array.size > 1]] if array.size else [])
    back = from_tensor_proto(proto)
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())
    assert back.flags.writeable


def test_strings_and_byte_order():
    assert from_tensor_proto(to_tensor_proto(np.array([[b"a\0", "é"]], object))).tolist() == [[b"a\0", b"\xc3\xa9"]]
    assert from_tensor_proto(tensor(dtypes.string, [2], tensor_content=b"\1\2abc")).tolist() == [b"a", b"bc"]
    assert from_tensor_proto(to_tensor_proto(np.array([1, 2], ">i4"))).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("proto", "want"),
    [
        (tensor(dtypes.float32, [2, 2], float_val=[1, 2]), [[1, 2], [2, 2]]),
        (tensor(dtypes.complex64, [2], scomplex_val=[1, 2]), [1 + 2j, 1 + 2j]),
        (tensor(dtypes.float16, [2], half_val=[15360]), [1, 1]),
        (tensor(dtypes.string, [2], string_val=[b"a\0"]), [b"a\0", b"a\0"]),
        (tensor(dtypes.string, [2]), [b"", b""]),
        (tensor(dtypes.int32, [2]), [0, 0]),
    ],
)
def test_short_lists_are_filled_out(proto, want):
    assert from_tensor_proto(proto).tolist() == want


@pytest.mark.parametrize(
    ("proto", "phrase"),
    [
        (tensor(dtypes.int32, [1], int_val=[1, 2]), "cannot hold 2"),
        (tensor(dtypes.int32, [2**40], tensor_content=b"abcd"), "bytes, not 4"),
        (tensor(dtypes.string, [2**40], tensor_content=b"abcd"), "cut short"),
        (tensor(dtypes.int32, [-1]), "fully known"),
        (tensor(dtypes.complex64, [1], scomplex_val=[1]), "pairs"),
    ],
)
def test_inconsistent_tensors_are_refused(proto, phrase):
    with pytest.raises(ValueError, match=phrase):
        from_tensor_proto(proto)


@pytest.mark.parametrize(
    ("value", "field"),
    [(False, "b"), (0, "i"), (0.5, "f"), (b"", "s"), (dtypes.int64, "type")]
    + [(Shape(dims), "shape") for dims in [None, (), (None, 0, 3)]]
    + [(np.array(3.0), "tensor"), (messages.NameAttrList(name="body"), "func")],
)
def test_attrs_round_trip_alone_and_in_lists(value, field):
    proto = to_attr_value(value)
    assert proto.WhichOneof("value") == field
    assert from_attr_value(proto) == value and type(from_attr_value(proto)) is type(value)
    assert len(getattr(to_attr_value((value, value)).list, field)) == 2
    assert from_attr_value(to_attr_value((value, value))) == [value, value]


def test_attr_edge_cases():
    assert from_attr_value(to_attr_value("SAME")) == b"SAME"
    assert from_attr_value(to_attr_value([])) == []
    assert from_attr_value(to_attr_value([1, 0.5])) == [1.0, 0.5]
    assert from_attr_value(messages.AttrValue()) is None
    for wrong in [None, [1, "a"]]:
        with pytest.raises(TypeError, match="attr"):
            to_attr_value(wrong)
