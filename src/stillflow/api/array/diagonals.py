"""Diagonals and bands. `k` is a diagonal's distance above the main one, or the lowest and highest of a band."""

from typing import Any

from stillflow.ops import Tensor, raw


def diag(diagonal: Any, name: str | None = None) -> Tensor:
    return raw.Diag(diagonal, name=name)


def diag_part(input: Any, name: str | None = None) -> Tensor:
    return raw.DiagPart(input, name=name)


def _are(values: list[Any], defaults: list[int]) -> bool:
    return all(isinstance(value, int | float) for value in values) and values == defaults


def matrix_diag(
    diagonal: Any, name: str | None = "diag", k: Any = 0, num_rows: Any = -1, num_cols: Any = -1, padding_value: Any = 0
) -> Tensor:
    if _are([k, num_rows, num_cols, padding_value], [0, -1, -1, 0]):
        return raw.MatrixDiag(diagonal, name=name)
    return raw.MatrixDiagV2(diagonal, k, num_rows, num_cols, _for_any_dtype(padding_value), name=name)


def matrix_diag_part(input: Any, name: str | None = "diag_part", k: Any = 0, padding_value: Any = 0) -> Tensor:
    if _are([k], [0]):
        return raw.MatrixDiagPart(input, name=name)
    return raw.MatrixDiagPartV2(input, k, _for_any_dtype(padding_value), name=name)


def _for_any_dtype(padding_value: Any) -> Any:
    return False if _are([padding_value], [0]) else padding_value


def matrix_set_diag(input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0) -> Tensor:
    if _are([k], [0]):
        return raw.MatrixSetDiag(input, diagonal, name=name)
    return raw.MatrixSetDiagV2(input, diagonal, k, name=name)


def matrix_band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Zeroes all but that many diagonals below and above the main one; a negative number keeps them all."""
    return raw.MatrixBandPart(input, num_lower, num_upper, name=name)
