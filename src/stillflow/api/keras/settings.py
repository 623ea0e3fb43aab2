"""The process-wide defaults of Keras."""

from typing import Any

import numpy as np

_values: dict[str, Any] = {"floatx": "float32", "epsilon": 1e-7, "data_format": "channels_last"}


def floatx() -> str:
    return _values["floatx"]


def set_floatx(value: str) -> None:
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"Unknown floatx type: {value}")
    _values["floatx"] = str(value)


def cast_to_floatx(x: Any) -> np.ndarray:
    return np.asarray(x, floatx())


def epsilon() -> float:
    return _values["epsilon"]


def set_epsilon(value: float) -> None:
    _values["epsilon"] = value


def image_data_format() -> str:
    return _values["data_format"]


def set_image_data_format(data_format: str) -> None:
    if data_format not in ("channels_last", "channels_first"):
        raise ValueError(f"Unknown data_format: {data_format}")
    _values["data_format"] = str(data_format)


def backend() -> str:
    return "tensorflow"
