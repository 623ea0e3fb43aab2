"""`tf.compat.forward_compatible`: whether graphs may use what was added by some date."""

from collections.abc import Iterator
from contextlib import contextmanager

_horizons = [(2019, 8, 21)]


def forward_compatible(year: int, month: int, day: int) -> bool:
    return _horizons[-1] > (year, month, day)


@contextmanager
def forward_compatibility_horizon(year: int, month: int, day: int) -> Iterator[None]:
    _horizons.append((year, month, day))
    try:
        yield
    finally:
        _horizons.pop()
