"""`tf.keras.utils.Sequence`."""

import abc
from collections.abc import Iterator
from typing import Any


class Sequence(abc.ABC):
    """Batches that can be asked for by number."""

    @abc.abstractmethod
    def __getitem__(self, index: int) -> Any: ...

    @abc.abstractmethod
    def __len__(self) -> int: ...

    def on_epoch_end(self) -> None:  # noqa: B027 (Subclasses need not have one.)
        """Called after each pass."""

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))
