"""What fills a static table: tensors, or a text file."""

from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, init_scope, name_scope
from stillflow.ops import DType, Operation, Tensor, raw
from stillflow.ops.lookup import text_files


class TextFileIndex:
    WHOLE_LINE = text_files.WHOLE_LINE
    LINE_NUMBER = text_files.LINE_NUMBER


class KeyAndValueTypes:
    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self._key_dtype, self._value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    @property
    def key_dtype(self) -> DType:
        return self._key_dtype

    @property
    def value_dtype(self) -> DType:
        return self._value_dtype


class TableInitializerBase(KeyAndValueTypes):
    _shared_name = ""  # Tables with the same one hold the same entries, once.

    def initialize(self, table: Any) -> Operation:
        raise NotImplementedError

    def _check_fits(self, table: Any) -> None:
        for role, own, wanted in (
            ("key", self.key_dtype, table.key_dtype),
            ("value", self.value_dtype, table.value_dtype),
        ):
            if own.base_dtype != wanted:
                raise TypeError(f"Invalid {role} dtype, expected {wanted} but got {own}.")


class KeyValueTensorInitializer(TableInitializerBase):
    def __init__(
        self, keys: Any, values: Any, key_dtype: Any = None, value_dtype: Any = None, name: str | None = None
    ) -> None:
        with init_scope():
            self._keys = convert_to_tensor(keys, key_dtype, "keys")
            self._values = convert_to_tensor(values, value_dtype, "values")
        self._name = name or "key_value_init"
        super().__init__(self._keys.dtype.base_dtype, self._values.dtype.base_dtype)

    def initialize(self, table: Any) -> Operation:
        self._check_fits(table)
        self._keys.static_shape.with_rank(1).merge(self._values.static_shape)
        with name_scope(self._name, values=[table.resource_handle, self._keys, self._values]):
            filling = raw.LookupTableImportV2(table.resource_handle, self._keys, self._values)
        add_to_collection(GraphKeys.TABLE_INITIALIZERS, filling)
        return filling


class TextFileInitializer(TableInitializerBase):
    """An index picks a field of each line, or is one of `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: Any = None,
        delimiter: str = "\t",
        name: str | None = None,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if not isinstance(filename, Tensor) and not filename:
            raise ValueError(f"Filename required for {name}.")
        _check_column("key", key_index, self.key_dtype, self.key_dtype.is_integer)
        _check_column("value", value_index, self.value_dtype, False)
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"Invalid vocab_size {vocab_size}.")
        self._filename, self._vocab_size, self._delimiter, self._name = filename, vocab_size, delimiter, name
        self._key_index, self._value_index = key_index, value_index
        if not isinstance(filename, Tensor):
            # TensorFlow leaves the delimiter out, and so mixes up two readings of one file.
            parts = filename, vocab_size, key_index, value_index, None if delimiter == "\t" else delimiter
            self._shared_name = "_".join(["hash_table", *(str(part) for part in parts if part is not None)])

    def initialize(self, table: Any) -> Operation:
        self._check_fits(table)
        filename = convert_to_tensor(self._filename, dtypes.string, "asset_path")
        with name_scope(self._name, "text_file_init", [table.resource_handle]):
            filling = raw.InitializeTableFromTextFileV2(
                table.resource_handle,
                filename,
                key_index=self._key_index,
                value_index=self._value_index,
                vocab_size=self._vocab_size,
                delimiter=self._delimiter,
            )
        add_to_collection(GraphKeys.TABLE_INITIALIZERS, filling)
        if filename.op.type == "Const":  # It must stay open to feeding, since a loaded model's assets move.
            add_to_collection(GraphKeys.ASSET_FILEPATHS, filename)
        return filling


def _check_column(role: str, index: int, dtype: DType, may_parse_line: bool) -> None:
    if index < TextFileIndex.WHOLE_LINE:
        raise ValueError(f"Invalid {role} index {index}.")
    if index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64:
        raise ValueError(f"Signature mismatch. {role.title()}s must be dtype {dtypes.int64}, got {dtype}.")
    if index == TextFileIndex.WHOLE_LINE and dtype is not dtypes.string and not may_parse_line:
        raise ValueError(f"Signature mismatch. {role.title()}s must be dtype {dtypes.string}, got {dtype}.")


class TextFileStringTableInitializer(TextFileInitializer):
    def __init__(
        self,
        filename: Any,
        key_column_index: int = TextFileIndex.LINE_NUMBER,
        value_column_index: int = TextFileIndex.WHOLE_LINE,
        vocab_size: Any = None,
        delimiter: str = "\t",
        name: str = "text_file_string_table_init",
    ) -> None:
        columns = dtypes.int64, key_column_index, dtypes.string, value_column_index
        super().__init__(filename, *columns, vocab_size, delimiter, name)


class TextFileIdTableInitializer(TextFileInitializer):
    def __init__(
        self,
        filename: Any,
        key_column_index: int = TextFileIndex.WHOLE_LINE,
        value_column_index: int = TextFileIndex.LINE_NUMBER,
        vocab_size: Any = None,
        delimiter: str = "\t",
        name: str = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        columns = key_dtype, key_column_index, dtypes.int64, value_column_index
        super().__init__(filename, *columns, vocab_size, delimiter, name)
