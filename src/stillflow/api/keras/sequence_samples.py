"""Training examples cut from sequences: pairs of nearby words, and windows of a series."""

import random
from typing import Any

import numpy as np

from stillflow.api.keras.sequences import Sequence


def make_sampling_table(size: int, sampling_factor: float = 1e-5) -> np.ndarray:
    """The chance of keeping the word of each rank, if frequencies follow Zipf's law."""
    ranks = np.maximum(np.arange(size), 1)
    rarities = ranks * (np.log(ranks) + 0.577) + 0.5 - 1 / (12 * ranks)
    return np.minimum(np.sqrt(sampling_factor * rarities), 1)


def skipgrams(
    sequence: Any,
    vocabulary_size: int,
    window_size: int = 4,
    negative_samples: float = 1.0,
    shuffle: bool = True,
    categorical: bool = False,
    sampling_table: Any = None,
    seed: int | None = None,
) -> tuple[list[Any], list[Any]]:
    """Pairs of neighbours, labelled 1, and pairs with a random word, labelled 0. Index 0 is no word."""
    pairs = [
        [word, sequence[other]]
        for place, word in enumerate(sequence)
        if word and (sampling_table is None or random.random() <= sampling_table[word])
        for other in range(max(place - window_size, 0), min(place + window_size + 1, len(sequence)))
        if other != place and sequence[other]
    ]
    centres, labels = [word for word, _ in pairs], [1] * len(pairs)
    if negative_samples > 0:
        random.shuffle(centres)
        for index in range(int(len(centres) * negative_samples)):
            pairs.append([centres[index % len(centres)], random.randint(1, vocabulary_size - 1)])
            labels.append(0)
    order = list(range(len(pairs)))
    if shuffle:
        random.seed(random.randint(0, 10**7) if seed is None else seed)
        random.shuffle(order)
    return [pairs[at] for at in order], [[1 - labels[at], labels[at]] if categorical else labels[at] for at in order]


class TimeseriesGenerator(Sequence):
    """Batches of windows of `data`, each with the target that follows it."""

    def __init__(
        self,
        data: Any,
        targets: Any,
        length: int,
        sampling_rate: int = 1,
        stride: int = 1,
        start_index: int = 0,
        end_index: int | None = None,
        shuffle: bool = False,
        reverse: bool = False,
        batch_size: int = 128,
    ) -> None:
        if len(data) != len(targets):
            raise ValueError(f"Data and targets have to be of same length, not {len(data)} and {len(targets)}.")
        self.data, self.targets, self.length, self.batch_size = data, targets, length, batch_size
        self.sampling_rate, self.stride, self.shuffle, self.reverse = sampling_rate, stride, shuffle, reverse
        self.start_index = start_index + length
        self.end_index = len(data) - 1 if end_index is None else end_index
        if self.start_index > self.end_index:
            raise ValueError(f"No window of length {length} fits between {start_index} and {self.end_index}.")

    def _ends(self) -> range:
        return range(self.start_index, self.end_index + 1, self.stride)

    def __len__(self) -> int:
        return -(-len(self._ends()) // self.batch_size)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        ends: Any = self._ends()[index * self.batch_size :][: self.batch_size]
        if self.shuffle:
            ends = np.random.randint(self.start_index, self.end_index + 1, self.batch_size)
        windows = np.array([self.data[end - self.length : end : self.sampling_rate] for end in ends])
        return windows[:, ::-1] if self.reverse else windows, np.array([self.targets[end] for end in ends])
