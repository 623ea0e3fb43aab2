"""Tables between words and their ids, with hashed buckets for words outside the vocabulary."""

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, Self

from stillflow.api.arguments import either
from stillflow.api.control_flow.ordering import group
from stillflow.api.lookup.initializers import (
    KeyValueTensorInitializer,
    TextFileIdTableInitializer,
    TextFileIndex,
    TextFileStringTableInitializer,
)
from stillflow.api.lookup.tables import LookupInterface, StaticHashTable
from stillflow.api.math.sparse_values import on_values
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import init_scope, name_scope
from stillflow.ops import DType, Operation, Tensor, raw

_HASH_OPS = {
    "fasthash": "StringToHashBucketFast",
    "legacy": "StringToHashBucket",
    "stronghash": "StringToHashBucketStrong",
}


class HasherSpec(namedtuple("HasherSpec", "hasher key")):
    __slots__ = ()


FastHashSpec = HasherSpec("fasthash", None)


class StrongHashSpec(HasherSpec):
    __slots__ = ()

    def __new__(cls, key: Sequence[int]) -> Self:
        if len(key) != 2:
            raise ValueError(f"key must have size 2, got {len(key)}.")
        if not all(isinstance(half, int) for half in key):
            raise TypeError(f"Invalid key {key}. Must be unsigned integer values.")
        return super().__new__(cls, "stronghash", key)


def _stored_dtype(key_dtype: Any) -> DType:
    """Integer keys of any width are held as int64."""
    key_dtype = dtypes.as_dtype(key_dtype).base_dtype
    if not key_dtype.is_integer and key_dtype is not dtypes.string:
        raise TypeError(f"Invalid key_dtype {key_dtype.name}. Only integer and string keys are supported.")
    return dtypes.int64 if key_dtype.is_integer else key_dtype


class IdTableWithHashBuckets(LookupInterface):
    """A key that `table` lacks gets one of `num_oov_buckets` ids after the table's own."""

    def __init__(
        self,
        table: Any,
        num_oov_buckets: int,
        hasher_spec: HasherSpec = FastHashSpec,
        name: str | None = None,
        key_dtype: Any = None,
    ) -> None:
        if table is None and num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0 if no table is supplied.")
        super().__init__(key_dtype or (dtypes.string if table is None else table.key_dtype), dtypes.int64)
        stored = _stored_dtype(self.key_dtype)
        if table is not None and table.key_dtype is not stored:
            raise TypeError(f"Invalid key dtype, expected {stored.name} in the table but got {table.key_dtype.name}.")
        if table is not None and table.value_dtype is not dtypes.int64:
            raise TypeError(f"Invalid value dtype, expected int64 but got {table.value_dtype.name}.")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"hasher_spec must be of type HasherSpec, got {hasher_spec}")
        self._table, self._num_oov_buckets, self._hasher_spec = table, num_oov_buckets, hasher_spec
        self._name = (name or "").rstrip("/").rpartition("/")[2] or ("hash_bucket" if table is None else table.name)

    @property
    def name(self) -> str:
        return self._name

    @property
    def resource_handle(self) -> Any:
        return self._table and self._table.resource_handle

    @property
    def initializer(self) -> Operation:
        return group([], name="init") if self._table is None else self._table.initializer

    init = initializer

    def size(self, name: str | None = None) -> Tensor:
        with name_scope(name, f"{self.name}_Size"):
            return (constant(0, dtypes.int64) if self._table is None else self._table.size()) + self._num_oov_buckets

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{self.name}_Lookup", [keys]):
            return on_values(self._find, keys, None)

    def _find(self, keys: Any, name: str | None) -> Tensor:
        keys = self._as_keys(keys)
        if self.key_dtype.is_integer:
            keys = raw.Cast(keys, DstT=dtypes.int64)
        if self._table is None:
            return self._buckets(keys)
        ids = self._table.lookup(keys)
        if not self._num_oov_buckets:
            return ids
        is_known = raw.NotEqual(ids, self._table.default_value)
        return raw.Select(is_known, ids, self._buckets(keys) + self._table.size(), name=name)

    def _buckets(self, keys: Tensor) -> Tensor:
        hasher, key = self._hasher_spec
        if hasher not in _HASH_OPS:
            raise ValueError(f"Unknown hasher {hasher}")
        texts = raw.AsString(keys) if keys.dtype.is_integer else keys
        options = {"key": key} if hasher == "stronghash" else {}
        return getattr(raw, _HASH_OPS[hasher])(texts, num_buckets=self._num_oov_buckets, name="hash_bucket", **options)


class StaticVocabularyTable(IdTableWithHashBuckets):
    def __init__(
        self, initializer: Any, num_oov_buckets: int, lookup_key_dtype: Any = None, name: str | None = None
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError("oov_buckets must be > 0.")
        table = None if initializer is None else StaticHashTable(initializer, -1)
        super().__init__(table, num_oov_buckets, name=name, key_dtype=lookup_key_dtype)


def _id_table(initializer: Any, default_value: Any, buckets: int, hasher_spec: HasherSpec, key_dtype: Any) -> Any:
    if buckets < 0:
        raise ValueError(f"num_oov_buckets must be greater or equal than 0, got {buckets}.")
    with name_scope(None, "hash_table"):
        table = StaticHashTable(initializer, default_value)
    return IdTableWithHashBuckets(table, buckets, hasher_spec, key_dtype=key_dtype) if buckets else table


def _check_file(vocabulary_file: Any, vocab_size: int | None) -> None:
    if vocabulary_file is None or (isinstance(vocabulary_file, str | bytes) and not vocabulary_file):
        raise ValueError("vocabulary_file must be specified and must not be empty.")
    if vocab_size is not None and vocab_size < 1:
        raise ValueError(f"vocab_size must be greater than 0, got {vocab_size}. vocabulary_file: {vocabulary_file}")


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
    key_column_index: int = TextFileIndex.WHOLE_LINE,
    value_column_index: int = TextFileIndex.LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    _check_file(vocabulary_file, vocab_size)
    with init_scope(), name_scope(name, "string_to_index"):
        columns, stored = (key_column_index, value_column_index), _stored_dtype(key_dtype)
        initializer = TextFileIdTableInitializer(vocabulary_file, *columns, vocab_size, delimiter, "table_init", stored)
        return _id_table(initializer, default_value, num_oov_buckets, hasher_spec, key_dtype)


def _positions(words: Tensor) -> Tensor:
    return raw.Cast(raw.Range(0, raw.Size(words), 1), DstT=dtypes.int64)


def _vocabulary(vocabulary_list: Any, mapping: Any) -> Any:
    """`contrib.lookup` calls it `mapping`."""
    if vocabulary_list is None and mapping is None:
        raise ValueError("vocabulary_list must be specified. In contrib.lookup, mapping must be specified.")
    return either("vocabulary_list", vocabulary_list, "mapping", mapping)


def index_table_from_tensor(
    vocabulary_list: Any = None,
    num_oov_buckets: int = 0,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: str | None = None,
    *,
    mapping: Any = None,
) -> Any:
    stored = _stored_dtype(dtype)
    with init_scope(), name_scope(name, "string_to_index"):
        words = convert_to_tensor(_vocabulary(vocabulary_list, mapping))
        if stored.is_integer and words.dtype.is_integer:
            words = raw.Cast(words, DstT=stored)
        if words.dtype.base_dtype is not stored:
            raise ValueError(f"Expected {'integer' if stored.is_integer else stored}, got {words.dtype}.")
        initializer = KeyValueTensorInitializer(words, _positions(words), name="table_init")
        return _id_table(initializer, default_value, num_oov_buckets, hasher_spec, dtype)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: str | None = None,
    key_column_index: int = TextFileIndex.LINE_NUMBER,
    value_column_index: int = TextFileIndex.WHOLE_LINE,
    delimiter: str = "\t",
) -> StaticHashTable:
    _check_file(vocabulary_file, vocab_size)
    with init_scope(), name_scope(name, "index_to_string"):
        columns = key_column_index, value_column_index
        initializer = TextFileStringTableInitializer(vocabulary_file, *columns, vocab_size, delimiter, "table_init")
        return StaticHashTable(initializer, default_value)


def index_to_string_table_from_tensor(
    vocabulary_list: Any = None, default_value: Any = "UNK", name: str | None = None, *, mapping: Any = None
) -> StaticHashTable:
    with init_scope(), name_scope(name, "index_to_string"):
        words = convert_to_tensor(_vocabulary(vocabulary_list, mapping), dtypes.string)
        return StaticHashTable(KeyValueTensorInitializer(_positions(words), words, name="table_init"), default_value)


def string_to_index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: str | None = None,
) -> Any:
    return index_table_from_file(vocabulary_file, num_oov_buckets, vocab_size, default_value, hasher_spec, name=name)


def string_to_index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: Any = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: str | None = None,
) -> Any:
    return index_table_from_tensor(mapping, num_oov_buckets, default_value, hasher_spec, name=name)


def string_to_index(tensor: Any, mapping: Any, default_value: Any = -1, name: str | None = None) -> Any:
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(tensor: Any, mapping: Any, default_value: Any = "UNK", name: str | None = None) -> Any:
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)
