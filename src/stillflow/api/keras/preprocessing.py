"""Turning labels, sequences and text into arrays."""

import hashlib
import itertools
import json
import math
import string
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

_FILTERS = string.punctuation.replace("'", "") + "\t\n"
_TABLES = "word_counts", "word_docs", "index_docs", "index_word", "word_index"


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> np.ndarray:
    labels = np.array(y, dtype="int")
    labels = labels[..., 0] if labels.ndim > 1 and labels.shape[-1] == 1 else labels
    rows = np.zeros((labels.size, num_classes or labels.max() + 1), dtype)
    rows[np.arange(labels.size), labels.ravel()] = 1
    return rows.reshape(*labels.shape, rows.shape[1])


def normalize(x: Any, axis: int = -1, order: Any = 2) -> np.ndarray:
    lengths = np.linalg.norm(x, order, axis, keepdims=True)
    return np.atleast_2d(x / np.where(lengths == 0, 1, lengths))


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> np.ndarray:
    if not hasattr(sequences, "__len__") or not all(hasattr(each, "__len__") for each in sequences):
        raise ValueError("`sequences` must be a list of iterables.")
    for kind, side in ("Padding", padding), ("Truncating", truncating):
        if side not in ("pre", "post"):
            raise ValueError(f'{kind} type "{side}" not understood')
    width = max(map(len, sequences)) if maxlen is None else maxlen
    item_shape = next((np.shape(each)[1:] for each in sequences if len(each)), ())
    padded = np.full((len(sequences), width, *item_shape), value, dtype)
    for row, each in zip(padded, sequences):
        if count := min(len(each), width):
            row[slice(-count, None) if padding == "pre" else slice(count)] = (
                each[-count:] if truncating == "pre" else each[:count]
            )
    return padded


def text_to_word_sequence(text: str, filters: str = _FILTERS, lower: bool = True, split: str = " ") -> list[str]:
    text = (text.lower() if lower else text).translate(dict.fromkeys(map(ord, filters), split))
    return [word for word in text.split(split) if word]


def hashing_trick(
    text: str, n: int, hash_function: Any = None, filters: str = _FILTERS, lower: bool = True, split: str = " "
) -> list[int]:
    digest = (
        (lambda word: int(hashlib.md5(word.encode()).hexdigest(), 16))
        if hash_function == "md5"
        else hash_function or hash
    )
    return [digest(word) % (n - 1) + 1 for word in text_to_word_sequence(text, filters, lower, split)]


def hashed_words(text: str, n: int, filters: str = _FILTERS, lower: bool = True, split: str = " ") -> list[int]:
    return hashing_trick(text, n, None, filters, lower, split)


class Tokenizer:
    """Numbers words from 1, the most frequent first. Only numbers below `num_words` are given out."""

    def __init__(
        self,
        num_words: int | None = None,
        filters: str = _FILTERS,
        lower: bool = True,
        split: str = " ",
        char_level: bool = False,
        oov_token: str | None = None,
        document_count: int = 0,
        nb_words: int | None = None,
    ) -> None:
        self.num_words, self.filters, self.lower, self.split = nb_words or num_words, filters, lower, split
        self.char_level, self.oov_token, self.document_count = char_level, oov_token, document_count
        self.word_counts: dict[str, int] = OrderedDict()
        self.word_docs: dict[str, int] = defaultdict(int)
        self.index_docs: dict[int, int] = defaultdict(int)
        self.word_index: dict[str, int] = {}
        self.index_word: dict[int, str] = {}

    def get_config(self) -> dict[str, Any]:
        settings = "num_words", "filters", "lower", "split", "char_level", "oov_token", "document_count"
        tables = {name: json.dumps(getattr(self, name)) for name in _TABLES}
        return {name: getattr(self, name) for name in settings} | tables

    def to_json(self, **kwargs: Any) -> str:
        return json.dumps({"class_name": type(self).__name__, "config": self.get_config()}, **kwargs)

    def _words(self, text: Any) -> Any:
        if isinstance(text, list):
            return [word.lower() for word in text] if self.lower else text
        if self.char_level:
            return text.lower() if self.lower else text
        return text_to_word_sequence(text, self.filters, self.lower, self.split)

    def fit_on_texts(self, texts: Iterable[Any]) -> None:
        for words in map(self._words, texts):
            self.document_count += 1
            for word, count in Counter(words).items():
                self.word_counts[word] = self.word_counts.get(word, 0) + count
                self.word_docs[word] += 1
        ranked = sorted(self.word_counts, key=lambda word: -self.word_counts[word])
        self.word_index = {
            word: index for index, word in enumerate(ranked if self.oov_token is None else [self.oov_token, *ranked], 1)
        }
        self.index_word = {index: word for word, index in self.word_index.items()}
        self.index_docs.update({self.word_index[word]: count for word, count in self.word_docs.items()})

    def fit_on_sequences(self, sequences: Sequence[Any]) -> None:
        self.document_count += len(sequences)
        for index in itertools.chain.from_iterable(map(set, sequences)):
            self.index_docs[index] += 1

    def _known(self, indices: Iterable[int | None]) -> list[int]:
        unknown = None if self.oov_token is None else self.word_index.get(self.oov_token)
        found = (
            unknown if index is None or (self.num_words and index >= self.num_words) else index for index in indices
        )
        return [index for index in found if index is not None]

    def texts_to_sequences_generator(self, texts: Iterable[Any]) -> Iterator[list[int]]:
        return (self._known(map(self.word_index.get, self._words(text))) for text in texts)

    def texts_to_sequences(self, texts: Iterable[Any]) -> list[list[int]]:
        return list(self.texts_to_sequences_generator(texts))

    def sequences_to_texts(self, sequences: Iterable[Any]) -> list[str]:
        known = (self._known(index if index in self.index_word else None for index in each) for each in sequences)
        return [" ".join(self.index_word[index] for index in each) for each in known]

    def texts_to_matrix(self, texts: Iterable[Any], mode: str = "binary") -> np.ndarray:
        return self.sequences_to_matrix(self.texts_to_sequences(texts), mode)

    def sequences_to_matrix(self, sequences: Sequence[Any], mode: str = "binary") -> np.ndarray:
        if mode not in ("binary", "count", "freq", "tfidf"):
            raise ValueError(f"Unknown vectorization mode: {mode}")
        if not (self.num_words or self.word_index) or (mode == "tfidf" and not self.document_count):
            raise ValueError("Specify a dimension (`num_words` argument), or fit on some text data first.")
        matrix = np.zeros((len(sequences), self.num_words or len(self.word_index) + 1))
        for row, each in zip(matrix, sequences):
            for index, count in Counter(index for index in each if index < len(row)).items():
                rarity = math.log1p(self.document_count / (1 + self.index_docs.get(index, 0)))
                row[index] = {
                    "binary": 1,
                    "count": count,
                    "freq": count / len(each),
                    "tfidf": (1 + math.log(count)) * rarity,
                }[mode]
        return matrix


def tokenizer_from_json(json_string: str) -> Tokenizer:
    config = json.loads(json_string)["config"]
    tokenizer = Tokenizer(**{name: value for name, value in config.items() if name not in _TABLES})
    for name in _TABLES:
        key_type = int if name.startswith("index") else str
        getattr(tokenizer, name).update({key_type(key): value for key, value in json.loads(config[name]).items()})
    return tokenizer
