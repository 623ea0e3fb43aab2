from stillflow.compat.rows import Row

_INTERNAL = "python.ops.lookup_ops"
_CONTRIB = "contrib.lookup contrib.lookup.lookup_ops"

ROWS = [
    Row(
        "api.lookup.initializers",
        into=f"lookup {_INTERNAL} {_CONTRIB}",
        names="KeyValueTensorInitializer TextFileIndex TextFileInitializer",
    ),
    Row(
        "api.lookup.initializers",
        into=f"{_INTERNAL} {_CONTRIB}",
        names="TableInitializerBase TextFileIdTableInitializer TextFileStringTableInitializer",
    ),
    Row("api.lookup.tables", into=f"lookup {_INTERNAL}", names="StaticHashTable"),
    Row("api.lookup.tables", into=f"lookup.experimental {_INTERNAL}", names="DenseHashTable"),
    Row(
        "api.lookup.tables",
        into=f"{_INTERNAL} {_CONTRIB}",
        names="""LookupInterface InitializableLookupTableBase HashTable MutableHashTable
        MutableDenseHashTable=DenseHashTable""",
    ),
    Row("api.lookup.tables", into=_INTERNAL, names="StaticHashTableV1=StaticHashTable"),
    Row("api.lookup.vocabularies", into=f"lookup {_INTERNAL}", names="StaticVocabularyTable"),
    Row("api.lookup.vocabularies", into=_INTERNAL, names="StaticVocabularyTableV1=StaticVocabularyTable"),
    Row(
        "api.lookup.vocabularies",
        into=f"{_INTERNAL} {_CONTRIB}",
        names="""HasherSpec FastHashSpec StrongHashSpec IdTableWithHashBuckets index_table_from_file
        index_table_from_tensor index_to_string_table_from_file index_to_string_table_from_tensor""",
    ),
    Row(
        "api.lookup.vocabularies",
        into=_CONTRIB,
        names="string_to_index index_to_string string_to_index_table_from_file string_to_index_table_from_tensor",
    ),
]
