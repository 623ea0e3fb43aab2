"""The ops of lookup tables. Each has a V2 form on a resource, and an older one on a reference to a string."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from stillflow.formats.paths import local_path
from stillflow.graph.dtypes import name_in_errors
from stillflow.ops import SCALAR, UNKNOWN, Array, Context, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.lookup import text_files
from stillflow.ops.lookup.tables import DenseTable, StaticTable, Table

_STATEFUL: dict[str, Any] = {"stateful": True, "differentiable": False, "on": "numpy"}


def _in_both_forms(inputs: str, outputs: str = "", **options: Any) -> Callable[[type[Op]], type[Op]]:
    """`HANDLE` in the arguments stands for the table."""

    def declare(cls: type[Op]) -> type[Op]:
        for form, handle in (type(f"{cls.__name__}V2", (cls,), {"__module__": __name__}), "resource"), (cls, "&string"):
            arguments = [text.replace("HANDLE", f"table_handle: {handle}") for text in (inputs, outputs)]
            op(arguments[0], arguments[1], **_STATEFUL, **options)(form)
        return cls

    return declare


class _NewTable(Op):
    kind: ClassVar[type[Table]] = Table
    container: str = ""
    shared_name: str = ""
    use_node_name_sharing: bool = False
    key_dtype: DType
    value_dtype: DType

    def create(self, *inputs: Array) -> Table:
        return self.kind(self.key_dtype, self.value_dtype, vars(self).get("value_shape", SCALAR).dims)

    def shape_rule(self, *inputs: Spec) -> Shape:
        return SCALAR if self.signature.type.endswith("V2") else Shape([2])

    def kernel(self, xp: Namespace, run: Context, *inputs: Array) -> Table:
        name = self.shared_name or self.node_name
        table = run.resource(("table", self.container, name), lambda: self.create(*inputs))
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            own, other = ("->".join(map(name_in_errors, (each.key_dtype, each.value_dtype))) for each in (self, table))
            raise invalid(f"Conflicting key/value dtypes {own} with {other} for table {name}")
        return table


_new_table = _in_both_forms("", "HANDLE", once=True, context=True)


@_new_table
class HashTable(_NewTable):
    kind = StaticTable


@_new_table
class MutableHashTable(_NewTable):
    pass


@_new_table
class MutableHashTableOfTensors(_NewTable):
    value_shape: Shape = SCALAR


@op("empty_key: key_dtype, deleted_key: key_dtype", "table_handle: resource", context=True, **_STATEFUL)
class MutableDenseHashTableV2(_NewTable):
    value_shape: Shape = SCALAR
    initial_num_buckets: int = 131072
    max_load_factor: float = 0.8

    def create(self, *inputs: Array) -> Table:
        types = self.key_dtype, self.value_dtype, self.value_shape.dims
        markers = dict(zip(["empty_key", "deleted_key"], map(np.array, inputs)))
        return DenseTable(*types, markers=markers, buckets=self.initial_num_buckets, max_load=self.max_load_factor)


@_in_both_forms("HANDLE, keys: Tin, default_value: Tout", "values: Tout")
class LookupTableFind(Op):
    def shape_rule(self, handle: Spec, keys: Spec, default_value: Spec) -> Shape:
        default_value.shape.with_rank_at_most(1)
        table = handle.tensor.op
        if "key_dtype" not in table.attrs:
            return UNKNOWN
        key_rank = table.inputs[0].static_shape.rank if table.inputs else 0
        return UNKNOWN if key_rank is None else keys.shape[: -key_rank or None] + table.attrs.get("value_shape", SCALAR)

    def kernel(self, xp: Namespace, table: Table, keys: Array, default_value: Array) -> Array:
        if table.key_dtype is not self.Tin or table.value_dtype is not self.Tout:
            table.check_dtypes(self.Tin, self.Tout)
        return table.find(keys, default_value)


@_in_both_forms("HANDLE, keys: Tin, values: Tout")
class LookupTableInsert(Op):
    def kernel(self, xp: Namespace, table: Table, keys: Array, values: Array) -> None:
        table.check_dtypes(self.Tin, self.Tout)
        table.insert(keys, values)


@_in_both_forms("HANDLE, keys: Tin, values: Tout")
class LookupTableImport(Op):
    def kernel(self, xp: Namespace, table: Table, keys: Array, values: Array) -> None:
        table.check_dtypes(self.Tin, self.Tout)
        table.restore(keys, values)


@op("table_handle: resource, keys: Tin", **_STATEFUL)
class LookupTableRemoveV2(Op):
    def kernel(self, xp: Namespace, table: Table, keys: Array) -> None:
        table.check_dtypes(self.Tin)
        table.remove(keys)


@_in_both_forms("HANDLE", "keys: Tkeys, values: Tvalues")
class LookupTableExport(Op):
    Tkeys: DType
    Tvalues: DType

    def kernel(self, xp: Namespace, table: Table) -> list[Array]:
        table.check_dtypes(self.Tkeys, self.Tvalues)
        return table.export()


@_in_both_forms("HANDLE", "size: int64")
class LookupTableSize(Op):
    def shape_rule(self, handle: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, table: Table) -> Array:
        return np.int64(len(table.entries))


@_in_both_forms("HANDLE, keys: Tkey, values: Tval")
class InitializeTable(Op):
    def shape_rule(self, handle: Spec, keys: Spec, values: Spec) -> None:
        keys.shape.with_rank(1).merge(values.shape)

    def kernel(self, xp: Namespace, table: Table, keys: Array, values: Array) -> None:
        table.check_dtypes(self.Tkey, self.Tval)
        table.restore(keys, values)


@_in_both_forms("HANDLE, filename: string")
class InitializeTableFromTextFile(Op):
    key_index: int
    value_index: int
    vocab_size: int = -1
    delimiter: str = "\t"

    def shape_rule(self, handle: Spec, filename: Spec) -> None:
        filename.shape.with_rank(0)

    def kernel(self, xp: Namespace, table: StaticTable, filename: Array) -> None:
        if len(delimiter := self.delimiter.encode()) != 1:
            raise invalid("delimiter should be only 1 char")
        if filename.ndim or not filename.item():
            raise invalid("filename cannot be empty, and should be a single string")
        if table.is_initialized:  # Tables that name one file share their contents, and each has an initializer.
            return
        path = local_path(filename.item())
        lines = text_files.read_lines(path, self.vocab_size)
        keys = text_files.column(path, lines, self.key_index, delimiter, table.key_dtype)
        table.initialize(keys, text_files.column(path, lines, self.value_index, delimiter, table.value_dtype))
