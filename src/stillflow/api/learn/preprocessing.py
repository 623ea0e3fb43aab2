"""Texts as rows of ids. Attributes and module names are TensorFlow's, because they are what a saved file holds."""

from __future__ import annotations

import pickle
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from stillflow.formats.paths import AnyPath, local_path

_HOME = "tensorflow.contrib.learn.python.learn.preprocessing"
# An acronym, the first word of a name in camel case, or any other word.
TOKENIZER_RE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w\-]+")


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return map(TOKENIZER_RE.findall, iterator)


tokenizer.__module__ = f"{_HOME}.text"


def _padded(ids: list[int], length: int, dtype: Any) -> np.ndarray:
    row = np.zeros(length, dtype)
    row[: len(ids)] = ids
    return row


class CategoricalVocabulary:
    """Numbers categories from 1 as they come. Once frozen, it gives 0 for a new one."""

    __module__ = f"{_HOME}.categorical_vocabulary"

    def __init__(self, unknown_token: Hashable = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._keep({})

    def _keep(self, counts: dict[Any, int]) -> None:
        self._freq = defaultdict(int, counts)
        self._reverse_mapping = [self._unknown_token, *counts]
        self._mapping = {category: at for at, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Hashable) -> int:
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Hashable, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps what lies strictly between the two, and numbers it anew from the most frequent."""
        ranked = sorted(self._freq.items(), key=lambda pair: (-pair[1], isinstance(pair[0], str), pair[0]))
        self._keep({each: count for each, count in ranked if count > min_frequency and not 0 < max_frequency <= count})

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("This vocabulary wasn't initialized with support_reverse to support reverse() function.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Each document becomes `max_document_length` ids, cut or padded with 0."""

    __module__ = f"{_HOME}.text"

    def __init__(
        self, max_document_length: int, min_frequency: int = 0, vocabulary: Any = None, tokenizer_fn: Any = None
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Self:
        for tokens in self._tokenizer(raw_documents):
            for token in tokens:
                self.vocabulary_.add(token)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Iterator[np.ndarray]:
        documents = list(raw_documents) if isinstance(raw_documents, Iterator) else raw_documents
        return self.fit(documents).transform(documents)

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[np.ndarray]:
        length = self.max_document_length
        for tokens in self._tokenizer(raw_documents):
            yield _padded([self.vocabulary_.get(token) for _, token in zip(range(length), tokens)], length, np.int64)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, ids)) for ids in documents)

    def save(self, filename: AnyPath) -> None:
        Path(local_path(filename)).write_bytes(pickle.dumps(self, protocol=2))

    @classmethod
    def restore(cls, filename: AnyPath) -> VocabularyProcessor:
        """The file is a pickle, so it can run code."""
        try:
            return pickle.loads(Path(local_path(filename)).read_bytes(), encoding="utf-8")
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{filename!s} is not a saved VocabularyProcessor, or is cut short: {error}") from None


class ByteProcessor:
    """Each document becomes `max_document_length` bytes of UTF-8, cut or padded with 0."""

    def __init__(self, max_document_length: int) -> None:
        self.max_document_length = max_document_length

    def fit(self, x: Any) -> None:
        """There is nothing to learn."""

    def transform(self, x: Iterable[Any]) -> Iterator[np.ndarray]:
        for document in x:
            encoded = document.encode() if isinstance(document, str) else document
            yield _padded(list(encoded[: self.max_document_length]), self.max_document_length, np.uint8)

    fit_transform = transform

    def reverse(self, x: Iterable[np.ndarray]) -> Iterator[str]:
        return (row.tobytes().rstrip(b"\0").decode(errors="replace") for row in x)
