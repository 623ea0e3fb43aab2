from stillflow.compat.rows import Row

_OURS = "api.feature_columns"
_OLD = "python.feature_column.feature_column python.feature_column.feature_column_lib"
_NEW = "python.feature_column.feature_column_v2 python.feature_column.feature_column_lib"
_ALL = f"feature_column {_OLD} python.feature_column.feature_column_v2"
_CONTRIB = "contrib.layers contrib.layers.python.layers"

ROWS = [
    Row(f"{_OURS}.base", into=_ALL, names="make_parse_example_spec"),
    Row(
        f"{_OURS}.base",
        into="python.feature_column.feature_column",
        names="""_FeatureColumn=FeatureColumn _DenseColumn=DenseColumn _CategoricalColumn=CategoricalColumn
        _LazyBuilder=LazyBuilder _normalize_feature_columns=in_order""",
    ),
    Row(f"{_OURS}.numeric", into=_ALL, names="numeric_column bucketized_column"),
    Row(f"{_OURS}.numeric", into=_NEW, names="NumericColumn BucketizedColumn"),
    Row(
        f"{_OURS}.categorical",
        into=_ALL,
        names="""categorical_column_with_hash_bucket categorical_column_with_identity crossed_column
        categorical_column_with_vocabulary_file categorical_column_with_vocabulary_list weighted_categorical_column""",
    ),
    Row(
        f"{_OURS}.categorical",
        into=_NEW,
        names="""HashedCategoricalColumn IdentityCategoricalColumn VocabularyFileCategoricalColumn CrossedColumn
        VocabularyListCategoricalColumn WeightedCategoricalColumn""",
    ),
    Row(f"{_OURS}.encodings", into=_ALL, names="embedding_column indicator_column shared_embedding_columns"),
    Row(f"{_OURS}.encodings", into=_NEW, names="EmbeddingColumn IndicatorColumn"),
    Row(
        f"{_OURS}.sequences",
        into="feature_column contrib.feature_column python.feature_column.sequence_feature_column",
        names="""sequence_numeric_column sequence_categorical_column_with_hash_bucket
        sequence_categorical_column_with_identity sequence_categorical_column_with_vocabulary_file
        sequence_categorical_column_with_vocabulary_list""",
    ),
    Row(f"{_OURS}.models", into=f"feature_column {_OLD}", names="input_layer linear_model"),
    Row(f"{_OURS}.models", into="python.feature_column.feature_column", names="_transform_features=transform_features"),
    Row(f"{_OURS}.models", into="contrib.feature_column", names="sequence_input_layer"),
    Row(f"{_OURS}.keras_layers", into=f"keras.layers python.keras.layers {_NEW}", names="DenseFeatures"),
    Row(f"{_OURS}.keras_layers", into="keras.experimental", names="SequenceFeatures"),
    Row(
        f"{_OURS}.contrib_columns",
        into=f"{_CONTRIB} contrib.layers.python.layers.feature_column",
        names="""real_valued_column bucketized_column sparse_column_with_hash_bucket sparse_column_with_keys
        sparse_column_with_integerized_feature sparse_column_with_vocabulary_file weighted_sparse_column crossed_column
        one_hot_column embedding_column shared_embedding_columns""",
    ),
    Row(f"{_OURS}.contrib_columns", into=_CONTRIB, names="infer_real_valued_columns"),
    Row(
        f"{_OURS}.contrib_models",
        into=f"{_CONTRIB} contrib.layers.python.layers.feature_column",
        names="create_feature_spec_for_parsing make_place_holder_tensors_for_base_features",
    ),
    Row(
        f"{_OURS}.contrib_models",
        into=f"{_CONTRIB} contrib.layers.python.layers.feature_column_ops",
        names="""input_from_feature_columns weighted_sum_from_feature_columns check_feature_columns transform_features
        parse_feature_columns_from_examples parse_feature_columns_from_sequence_examples
        joint_weighted_sum_from_feature_columns sequence_input_from_feature_columns""",
    ),
    Row(
        "api.slim.hashed_embeddings",
        into=f"{_CONTRIB} contrib.layers.python.layers.feature_column",
        names="scattered_embedding_column hashed_embedding_column",
    ),
    Row(
        "api.slim.hashed_embeddings",
        into=f"{_CONTRIB} contrib.layers.python.layers.embedding_ops",
        names="""scattered_embedding_lookup scattered_embedding_lookup_sparse
        hashed_embedding_lookup=scattered_embedding_lookup
        hashed_embedding_lookup_sparse=scattered_embedding_lookup_sparse""",
    ),
    Row(
        "api.gather.embeddings",
        into=f"{_CONTRIB} contrib.layers.python.layers.embedding_ops",
        names="embedding_lookup_sparse_with_distributed_aggregation=embedding_lookup_sparse",
    ),
    Row(
        "api.slim.target_columns",
        into=f"{_CONTRIB} contrib.layers.python.layers.target_column",
        names="ProblemType regression_target multi_class_target binary_svm_target get_default_binary_metrics_for_eval",
    ),
    Row("api.gather.counting", into=_CONTRIB, names="bucketize=contrib_bucketize"),
    Row("api.gather.counting", into="python.ops.math_ops", names="bucketize _bucketize=bucketize"),
    Row("api.gather.embeddings", into=_CONTRIB, names="safe_embedding_lookup_sparse"),
]
