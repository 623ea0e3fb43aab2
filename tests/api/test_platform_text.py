import pathlib

import numpy as np
import pytest
import tensorflow as tf


def test_conversions():
    assert tf.compat.as_bytes("é") == tf.compat.as_bytes(bytearray(b"\xc3\xa9")) == b"\xc3\xa9"
    assert tf.compat.as_str(b"\xc3\xa9") == tf.compat.as_text(b"\xe9", encoding="latin-1") == "é"
    assert [tf.compat.as_str_any(value) for value in (b"a", 1)] == ["a", "1"]
    assert [tf.compat.path_to_str(value) for value in (pathlib.Path("a"), 3)] == ["a", 3]


@pytest.mark.parametrize("convert", [tf.compat.as_bytes, tf.compat.as_text])
def test_a_number_is_not_text(convert):
    with pytest.raises(TypeError, match="Expected binary or unicode string, got 1"):
        convert(1)


def test_type_tuples_take_numpy_scalars():
    assert isinstance(np.float32(1), tf.compat.real_types)
    assert not isinstance(np.float32(1), tf.compat.integral_types)
