from stillflow.compat.rows import Row

_DATASET_OPS = "python.data.ops.dataset_ops"
_ITERATOR_OPS = "python.data.ops.iterator_ops"
_STABLE = "data contrib.data python.data"
_EXPERIMENTAL = "data.experimental contrib.data"


def _experimental(module: str, home: str, names: str) -> Row:
    homes = f"python.data.experimental.ops.{home} contrib.data.python.ops.{home}"
    return Row(f"api.data.{module}", into=f"{_EXPERIMENTAL} {homes}", names=names)


ROWS = [
    Row("api.data.dataset", into=f"{_STABLE} {_DATASET_OPS} contrib.data.python.ops.dataset_ops", names="Dataset"),
    Row("api.data.dataset", into=f"data {_DATASET_OPS}", names="DatasetSpec"),
    Row("api.data.dataset", into=_DATASET_OPS, names="DatasetV1=Dataset DatasetV2=Dataset DatasetV1Adapter"),
    Row("api.data.dataset", into=f"{_EXPERIMENTAL} {_DATASET_OPS}", names="AUTOTUNE DatasetStructure=DatasetSpec"),
    Row(
        "api.data.readers",
        into=f"{_STABLE} python.data.ops.readers",
        names="TextLineDataset TFRecordDataset FixedLengthRecordDataset",
    ),
    Row("api.data.iterators", into=f"{_STABLE} {_ITERATOR_OPS}", names="Iterator"),
    Row("api.data.iterators", into=_ITERATOR_OPS, names="GLOBAL_ITERATORS"),
    Row("api.data.iterators", into=f"{_EXPERIMENTAL} {_ITERATOR_OPS}", names="get_next_as_optional"),
    Row("api.data.iterators", into=f"data {_DATASET_OPS}", names="make_one_shot_iterator make_initializable_iterator"),
    Row(
        "api.data.iterators",
        into=f"{_EXPERIMENTAL} python.data.ops.optional_ops",
        names="Optional OptionalStructure=OptionalSpec",
    ),
    Row("api.data.iterators", into="tf python.data.ops.optional_ops", names="OptionalSpec"),
    Row("api.data.options", into=f"data {_DATASET_OPS}", names="Options"),
    Row(
        "api.data.options",
        into="data.experimental",
        names="OptimizationOptions MapVectorizationOptions ThreadingOptions DistributeOptions",
    ),
    Row("api.data.options", into="python.data.experimental.ops.threading_options", names="ThreadingOptions"),
    Row("api.data.options", into="python.data.experimental.ops.optimization_options", names="OptimizationOptions"),
    Row("api.data.specs", into="data", names="get_output_types get_output_shapes get_output_classes"),
    Row(
        "api.data.specs",
        into=_DATASET_OPS,
        names="get_structure get_legacy_output_types=get_output_types get_legacy_output_shapes=get_output_shapes "
        "get_legacy_output_classes=get_output_classes",
    ),
    Row(
        "api.data.specs",
        into="data.experimental python.data.util.structure",
        names="get_structure Structure=TypeSpec TensorStructure=tensor_structure "
        "SparseTensorStructure=sparse_tensor_structure",
    ),
    Row(
        "api.data.specs",
        into="python.data.util.structure",
        names="""are_compatible normalize_element=normalize convert_legacy_structure=from_legacy
        type_spec_from_value=spec_of""",
    ),
    Row("api.data.specs", into="tf contrib.framework python.framework.tensor_spec", names="TensorSpec"),
    Row("api.data.specs", into="contrib.framework python.framework.tensor_spec", names="BoundedTensorSpec"),
    Row("api.data.specs", into="tf python.framework.sparse_tensor", names="SparseTensorSpec"),
    Row("api.data.specs", into="tf python.framework.type_spec", names="TypeSpec"),
    Row(
        "api.data.nest",
        into="python.data.util.nest",
        names="is_sequence flatten pack_sequence_as flatten_up_to map_structure map_structure_up_to "
        "assert_same_structure",
    ),
    Row(
        "ops.data.cursors",
        into=_EXPERIMENTAL,
        names="INFINITE_CARDINALITY=INFINITE UNKNOWN_CARDINALITY=UNKNOWN_SIZE",
    ),
    _experimental(
        "transformations",
        "batching",
        "map_and_batch map_and_batch_with_legacy_function=map_and_batch dense_to_sparse_batch unbatch",
    ),
    Row(
        "api.data.transformations",
        into="contrib.data contrib.data.python.ops.batching",
        names="batch_and_drop_remainder padded_batch_and_drop_remainder assert_element_shape",
    ),
    Row("api.data.transformations", into="contrib.data contrib.data.python.ops.sliding", names="sliding_window_batch"),
    Row(
        "api.data.transformations",
        into="contrib.data contrib.data.python.ops.interleave_ops",
        names="sloppy_interleave",
    ),
    _experimental("transformations", "interleave_ops", "parallel_interleave"),
    _experimental("transformations", "shuffle_ops", "shuffle_and_repeat"),
    _experimental("transformations", "enumerate_ops", "enumerate_dataset"),
    _experimental("transformations", "error_ops", "ignore_errors"),
    _experimental("transformations", "scan_ops", "scan"),
    _experimental("transformations", "take_while_ops", "take_while"),
    _experimental("transformations", "prefetching_ops", "prefetch_to_device copy_to_device"),
    Row("api.data.transformations", into=_EXPERIMENTAL, names="unique"),
    _experimental("grouping", "grouping", "group_by_window group_by_reducer Reducer bucket_by_sequence_length"),
    Row("api.data.grouping", into="contrib.data", names="reduce_dataset"),
    _experimental("combining", "interleave_ops", "choose_from_datasets sample_from_datasets"),
    _experimental("saving", "iterator_ops", "make_saveable_from_iterator CheckpointInputPipelineHook"),
    _experimental("combining", "counter", "Counter"),
    _experimental("combining", "random_ops", "RandomDataset"),
    _experimental("combining", "resampling", "rejection_resample"),
    Row("api.data.combining", into=_EXPERIMENTAL, names="get_single_element cardinality to_variant from_variant"),
    _experimental("readers", "readers", "CsvDataset"),
    _experimental("training_files", "readers", "make_csv_dataset make_batched_features_dataset"),
    _experimental("training_files", "parsing_ops", "parse_example_dataset"),
    Row("api.data.training_files", into="contrib.data contrib.data.python.ops.readers", names="read_batch_features"),
    _experimental("readers", "writers", "TFRecordWriter"),
]
