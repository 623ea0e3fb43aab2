"""Static and mutable hash tables."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.lookup.initializers import KeyAndValueTypes
from stillflow.api.math.sparse_values import on_values
from stillflow.api.saving.saveables import SaveableObject, SaveSpec
from stillflow.api.tracking.trackable import Trackable
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, init_scope, name_scope
from stillflow.ops import Operation, Tensor, raw


class LookupInterface(KeyAndValueTypes, Trackable):
    _resource_handle: Tensor

    @property
    def resource_handle(self) -> Tensor:
        return self._resource_handle

    @property
    def table_ref(self) -> Tensor:
        return self.resource_handle

    @property
    def name(self) -> str:
        return self.resource_handle.op.name.rpartition("/")[2]

    def size(self, name: str | None = None) -> Tensor:
        with name_scope(name, f"{self.name}_Size", [self.resource_handle]):
            return raw.LookupTableSizeV2(self.resource_handle)

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        raise NotImplementedError

    def _as_keys(self, keys: Any) -> Tensor:
        if is_tensor(keys) and keys.dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"Signature mismatch. Keys must be dtype {self.key_dtype}, got {keys.dtype}.")
        return convert_to_tensor(keys, self.key_dtype, "keys")


class _StoredTable(LookupInterface):
    _default_value: Tensor

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        with name_scope(name, f"{self.name}_Export", [self.resource_handle]):
            keys, values = raw.LookupTableExportV2(self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype)
        return keys, values


class InitializableLookupTableBase(_StoredTable):
    def __init__(self, default_value: Any, initializer: Any) -> None:
        super().__init__(initializer.key_dtype, initializer.value_dtype)
        with init_scope():
            self._default_value = convert_to_tensor(default_value, self.value_dtype)
            self._default_value.static_shape.with_rank(0)
            self._resource_handle = self._create_resource()
            self._init_op = initializer.initialize(self)

    def _create_resource(self) -> Tensor:
        raise NotImplementedError

    @property
    def default_value(self) -> Tensor:
        return self._default_value

    @property
    def initializer(self) -> Operation:
        return self._init_op

    init = initializer

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{self.name}_Lookup", [keys]):
            return on_values(self._find, keys, None)

    def _find(self, keys: Any, name: str | None) -> Tensor:
        keys = self._as_keys(keys)
        values = raw.LookupTableFindV2(self.resource_handle, keys, self._default_value, name=name)
        values.set_shape(keys.shape)
        return values


class HashTable(InitializableLookupTableBase):
    """`contrib.lookup`'s form of `StaticHashTable`."""

    def __init__(
        self, initializer: Any, default_value: Any, shared_name: str | None = None, name: str | None = None
    ) -> None:
        self._shared_name, self._name = shared_name, name or "hash_table"
        super().__init__(default_value, initializer)

    def _create_resource(self) -> Tensor:
        types = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
        return raw.HashTableV2(shared_name=self._shared_name, use_node_name_sharing=True, name=self._name, **types)


class StaticHashTable(HashTable):
    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        super().__init__(initializer, default_value, initializer._shared_name, name)


class _MutableTable(_StoredTable):
    def _create(self, build: Callable[..., Tensor], name: str, checkpoint: bool, **arguments: Any) -> None:
        with init_scope():
            types = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
            self._resource_handle = build(use_node_name_sharing=checkpoint, name=name, **types, **arguments)
            self._saved_name = name
            if checkpoint:
                add_to_collection(GraphKeys.SAVEABLE_OBJECTS, _TableSaveable(self, name))

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"table": lambda name=self._saved_name: _TableSaveable(self, name)}

    def _set_default(self, default_value: Any) -> None:
        with init_scope():
            self._default_value = convert_to_tensor(default_value, self.value_dtype, "default_value")
        self._value_shape = self._default_value.static_shape

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:
        with name_scope(name, f"{self.name}_lookup_table_find", [keys]):
            keys = convert_to_tensor(keys, self.key_dtype, "keys")
            return raw.LookupTableFindV2(self.resource_handle, keys, self._default_value)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Operation:
        with name_scope(name, f"{self.name}_lookup_table_insert", [keys, values]):
            keys = convert_to_tensor(keys, self.key_dtype, "keys")
            values = convert_to_tensor(values, self.value_dtype, "values")
            return raw.LookupTableInsertV2(self.resource_handle, keys, values)

    def remove(self, keys: Any, name: str | None = None) -> Operation:
        with name_scope(name, f"{self.name}_lookup_table_remove", [keys]):
            return raw.LookupTableRemoveV2(self.resource_handle, self._as_keys(keys))


class MutableHashTable(_MutableTable):
    """Its values have the shape of the default."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str | None = "MutableHashTable",
        checkpoint: bool = True,
        *,
        shared_name: str | None = None,  # until 1.13
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        self._set_default(default_value)
        build, options = raw.MutableHashTableV2, {}
        if self._value_shape.rank:
            build, options = raw.MutableHashTableOfTensorsV2, {"value_shape": self._value_shape}
        self._create(build, name or "MutableHashTable", checkpoint, shared_name=shared_name, **options)


class DenseHashTable(_MutableTable):
    """Its keys have the shape of `empty_key`. Neither that nor `deleted_key` may be used as one."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str | None = "MutableDenseHashTable",
        checkpoint: bool = True,
        *,
        shared_name: str | None = None,  # until 1.13
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        self._set_default(default_value)
        with init_scope():
            markers = {"empty_key": empty_key, "deleted_key": deleted_key}
            markers = {role: convert_to_tensor(key, self.key_dtype, role) for role, key in markers.items()}
        options = {"value_shape": self._value_shape, "initial_num_buckets": initial_num_buckets, **markers}
        name = name or "MutableDenseHashTable"
        self._create(raw.MutableDenseHashTableV2, name, checkpoint, shared_name=shared_name, **options)

    insert_or_assign = _MutableTable.insert
    erase = _MutableTable.remove


class _TableSaveable(SaveableObject):
    def __init__(self, table: _MutableTable, name: str) -> None:
        keys, values = table.export()
        super().__init__(table, [SaveSpec(keys, "", f"{name}-keys"), SaveSpec(values, "", f"{name}-values")], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Operation:
        return raw.LookupTableImportV2(self.op.resource_handle, *restored_tensors)
