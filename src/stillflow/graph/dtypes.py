"""Element types. There is one object for each, so `is` compares them."""

from __future__ import annotations

import builtins
import importlib
from types import SimpleNamespace
from typing import Any

import numpy as np

_REF_OFFSET = 100
_BY_ENUM: dict[int, DType] = {}
_BY_KEY: dict[Any, DType] = {}


class DType:
    """The type of a tensor's elements. Strings are NumPy object arrays of `bytes`."""

    __slots__ = ("_is_ref_dtype", "_kind", "as_datatype_enum", "base_dtype", "name", "numpy")
    name: str
    as_datatype_enum: int
    base_dtype: DType
    numpy: np.dtype[Any]
    _is_ref_dtype: builtins.bool
    _kind: str  # NumPy's letter, or "q" for quantised

    def __new__(cls, type_enum: int) -> DType:
        if int(type_enum) not in _BY_ENUM:
            raise TypeError(f"{type_enum} is not a valid DataType number")
        return _BY_ENUM[int(type_enum)]

    @property
    def _as_ref(self) -> DType:
        return _BY_ENUM[self.base_dtype.as_datatype_enum + _REF_OFFSET]

    @property
    def as_numpy_dtype(self) -> Any:
        if self._kind == "O":
            return object
        return self.numpy if self.is_quantized else self.numpy.type

    @property
    def real_dtype(self) -> DType:
        return as_dtype(np.finfo(self.numpy).dtype) if self.is_complex else self

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "b"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "u"

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "f"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "c"

    @property
    def is_quantized(self) -> builtins.bool:
        return self._kind == "q"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return self.base_dtype is not resource and self.base_dtype is not variant

    @property
    def min(self) -> Any:
        return self._range().min

    @property
    def max(self) -> Any:
        return self._range().max

    def _range(self) -> Any:
        if self.is_integer:
            return np.iinfo(self.numpy)
        if self.is_quantized:
            return np.iinfo(self.numpy[0])
        if self.is_floating:
            return (_ml_dtypes() if self.base_dtype is bfloat16 else np).finfo(self.numpy)
        raise TypeError(f"Cannot find the minimum or maximum value of {self}.")

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of intensities in an image of this type."""
        return (0, self.max) if self.is_integer else (0, 1)

    @property
    def size(self) -> int:
        return self.numpy.itemsize if self.is_numpy_compatible else 1

    def is_compatible_with(self, other: Any) -> builtins.bool:
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __int__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"

    def __repr__(self) -> str:
        return f"tf.{self.name}"


def _ml_dtypes() -> Any:
    return importlib.import_module("ml_dtypes")  # Not at the start: this can take a second.


class _Bfloat16(DType):
    __slots__ = ()

    @property
    def numpy(self) -> np.dtype[Any]:  # type: ignore[override]
        return np.dtype(_ml_dtypes().bfloat16)


def _define(name: str, enum: int, numpy: Any, kind: str = "") -> DType:
    plain, ref = (object.__new__(DType if numpy else _Bfloat16) for _ in range(2))
    for dtype, suffix, offset in ((plain, "", 0), (ref, "_ref", _REF_OFFSET)):
        dtype.name, dtype.as_datatype_enum = name + suffix, enum + offset
        if numpy:
            dtype.numpy = np.dtype(numpy)
            _BY_KEY.setdefault(dtype.numpy, plain)
        dtype.base_dtype, dtype._is_ref_dtype, dtype._kind = plain, dtype is ref, kind or dtype.numpy.kind
        _BY_ENUM[enum + offset] = _BY_KEY[dtype.name] = dtype
    return plain


float32 = _define("float32", 1, np.float32)
float64 = _define("float64", 2, np.float64)
int32 = _define("int32", 3, np.int32)
uint8 = _define("uint8", 4, np.uint8)
int16 = _define("int16", 5, np.int16)
int8 = _define("int8", 6, np.int8)
string = _define("string", 7, object)
complex64 = _define("complex64", 8, np.complex64)
int64 = _define("int64", 9, np.int64)
bool = _define("bool", 10, np.bool_)
qint8 = _define("qint8", 11, [("qint8", np.int8)], "q")
quint8 = _define("quint8", 12, [("quint8", np.uint8)], "q")
qint32 = _define("qint32", 13, [("qint32", np.int32)], "q")
bfloat16 = _define("bfloat16", 14, None, "f")
qint16 = _define("qint16", 15, [("qint16", np.int16)], "q")
quint16 = _define("quint16", 16, [("quint16", np.uint16)], "q")
uint16 = _define("uint16", 17, np.uint16)
complex128 = _define("complex128", 18, np.complex128)
float16 = _define("float16", 19, np.float16)
resource = _define("resource", 20, object)
variant = _define("variant", 21, object)
uint32 = _define("uint32", 22, np.uint32)
uint64 = _define("uint64", 23, np.uint64)
half, double = float16, float64

# Python's `float` and the word "float" mean float32 to TensorFlow, unlike to NumPy.
_BY_KEY.update({float: float32, "float": float32, "double": float64, "half": float16})
_BY_KEY.update({"float_ref": float32._as_ref, "double_ref": float64._as_ref, "half_ref": float16._as_ref})

references = SimpleNamespace(**{key: dtype for key, dtype in _BY_KEY.items() if str(key).endswith("_ref")})

# The sets of types that op declarations accept.
FLOATS = (float32, float64, float16, bfloat16)
COMPLEX = (complex64, complex128)
INEXACT = FLOATS + COMPLEX
INDEX = (int32, int64)
INTEGERS = (*INDEX, int8, int16, uint8, uint16, uint32, uint64)
REAL = FLOATS + INTEGERS
NUMERIC = REAL + COMPLEX
QUANTIZED = (qint8, quint8, qint16, quint16, qint32)
QUANTIZED_DTYPES = frozenset([*QUANTIZED, *(dtype._as_ref for dtype in QUANTIZED)])


def name_in_errors(dtype: DType) -> str:
    """The name that TensorFlow's run-time errors use, and so the one that programs match."""
    return {"float32": "float", "float64": "double", "float16": "half"}.get(dtype.name, dtype.name)


def as_dtype(type_value: Any) -> DType:
    """Accepts a DType, its number or name, or a NumPy type."""
    if isinstance(type_value, DType):
        return type_value
    if isinstance(type_value, int):
        return DType(type_value)
    if isinstance(type_value, str | type | np.dtype):
        if type_value in _BY_KEY:
            return _BY_KEY[type_value]
        if not isinstance(type_value, str):
            numpy = np.dtype(type_value).newbyteorder("=")
            if numpy.kind in "SUT":
                return string
            if numpy.name == "bfloat16":
                return bfloat16
            if numpy in _BY_KEY and (numpy.kind != "O" or type_value in (object, np.object_)):
                return _BY_KEY[numpy]
    raise TypeError(f"Cannot convert value {type_value!r} to a TensorFlow DType.")
