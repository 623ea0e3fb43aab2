"""Small tables in CSV files."""

import csv
from typing import Any

import numpy as np

from stillflow.api.mnist.datasets import Dataset
from stillflow.formats.paths import AnyPath, local_path


def _rows(filename: AnyPath) -> list[list[str]]:
    with open(local_path(filename), encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.reader(file) if row]


def _split(filename: AnyPath, rows: list[list[str]], target_dtype: Any, features_dtype: Any, column: int) -> Dataset:
    if len(widths := set(map(len, rows))) > 1:
        raise ValueError(f"The rows of {filename!s} have different numbers of fields: {sorted(widths)}.")
    try:
        target = np.array([row.pop(column) for row in rows], target_dtype)
        return Dataset(np.array(rows, features_dtype), target)
    except ValueError as error:
        raise ValueError(f"{filename!s} has a field that does not suit its dtype: {error}") from None


def load_csv_without_header(
    filename: AnyPath, target_dtype: Any, features_dtype: Any, target_column: int = -1
) -> Dataset:
    return _split(filename, _rows(filename), target_dtype, features_dtype, target_column)


def load_csv_with_header(filename: AnyPath, target_dtype: Any, features_dtype: Any, target_column: int = -1) -> Dataset:
    """The first line starts with the number of rows and the number of features."""
    header, *rows = _rows(filename) or [[]]
    if len(header) < 2 or not all(field.strip().isdecimal() for field in header[:2]):
        raise ValueError(f"{filename!s} must start with its numbers of rows and of features, not with {header}.")
    dataset, promised = _split(filename, rows, target_dtype, features_dtype, target_column), tuple(map(int, header[:2]))
    if dataset.data.shape != promised:
        raise ValueError(f"{filename!s} has {dataset.data.shape} rows and features, but its header says {promised}.")
    return dataset
