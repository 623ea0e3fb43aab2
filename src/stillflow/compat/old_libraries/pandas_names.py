"""Methods and arguments that pandas removed."""

from typing import Any

import numpy as np
import pandas as pd

_read_csv, _read_table = pd.read_csv, pd.read_table


def as_matrix(data: Any, columns: Any = None) -> np.ndarray:
    return (data if columns is None else data.reindex(columns=columns)).to_numpy(copy=True)


def iteritems(data: Any) -> Any:
    return data.items()


def applymap(frame: Any, func: Any) -> Any:
    return frame.map(func)


def get_value(data: Any, *labels: Any) -> Any:
    return data.at[labels if data.ndim == 2 else labels[0]]


def set_value(data: Any, *labels_and_value: Any) -> Any:
    *labels, value = labels_and_value
    data.at[tuple(labels) if data.ndim == 2 else labels[0]] = value
    return data


def append(data: Any, other: Any, ignore_index: bool = False, verify_integrity: bool = False, sort: Any = None) -> Any:
    parts = list(other) if isinstance(other, list | tuple) else [other]
    if data.ndim == 2 and parts and not isinstance(parts[0], pd.DataFrame):
        if not ignore_index and not isinstance(other, list | tuple) and getattr(other, "name", None) is None:
            raise TypeError("Can only append a Series if ignore_index=True or if the Series has a name")
        parts = [pd.DataFrame(parts)]
    # An empty frame gave its columns, but had no say in their types.
    kept = [part for part in (data, *parts) if len(part)] or [data]
    joined = pd.concat(kept, ignore_index=ignore_index, verify_integrity=verify_integrity)
    if data.ndim == 1:
        return joined
    columns = data.columns.union(joined.columns, sort=False)
    is_aligned = all(part.columns.equals(kept[0].columns) for part in kept)
    return joined.reindex(columns=columns.sort_values() if sort and not is_aligned else columns)


def drop(data: Any, labels: Any = None, axis: Any = 0, **options: Any) -> Any:
    return data.drop(labels, axis=axis, **options)


def fillna(data: Any, value: Any = None, method: str | None = None, **options: Any) -> Any:
    if method is None:
        return data.fillna(value, **options)
    if value is not None:
        raise ValueError("Cannot specify both 'value' and 'method'.")
    return getattr(data, {"pad": "ffill", "backfill": "bfill"}.get(method, method))(**options)


def _reading_options(options: dict[str, Any]) -> dict[str, Any]:
    if options.pop("delim_whitespace", False):
        options["sep"] = r"\s+"
    warns = options.pop("warn_bad_lines", True)
    if not options.pop("error_bad_lines", True):
        options["on_bad_lines"] = "warn" if warns else "skip"
    return options


def read_csv(source: Any, *sep: str, **options: Any) -> Any:
    return _read_csv(source, **dict(zip(["sep"], sep, strict=bool(sep))), **_reading_options(options))


def read_table(source: Any, *sep: str, **options: Any) -> Any:
    return _read_table(source, **dict(zip(["sep"], sep, strict=bool(sep))), **_reading_options(options))


class _MixedIndexer:
    """`.ix`: integers are positions unless the axis has integer labels, and all else is labels."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, key: Any) -> Any:
        return self._data.iloc[self._positions(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        keys = key if isinstance(key, tuple) else (key,)
        if any(_is_position(part, axis) for part, axis in zip(keys, self._data.axes)):
            self._data.iloc[self._positions(key)] = value
        else:
            self._data.loc[key] = value  # This may add a row or a column.

    def _positions(self, key: Any) -> Any:
        positions = []
        for part, axis in zip(key if isinstance(key, tuple) else (key,), self._data.axes):
            if not _is_position(part, axis):
                found = pd.Series(np.arange(len(axis)), axis).loc[part]
                part = found.to_numpy() if isinstance(found, pd.Series) else found
            positions.append(part)
        return tuple(positions) if len(positions) > 1 else positions[0]


def _is_position(key: Any, axis: Any) -> bool:
    if pd.api.types.is_numeric_dtype(axis):
        return False
    parts = [end for end in (key.start, key.stop) if end is not None] if isinstance(key, slice) else key
    return np.asarray(parts).dtype.kind in "iu"


ix = property(_MixedIndexer)
