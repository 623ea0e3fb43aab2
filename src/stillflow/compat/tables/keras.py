from stillflow.compat.rows import Alias, Row


def _keras(module: str, into: str, names: str, homes: str = "") -> Row:
    """Into `tf.keras.<into>`, its twin under `python.keras`, and the `homes` there. A dot is `keras` itself."""
    paths = [f"{root}.{each}" for root in ("keras", "python.keras") for each in into.split()]
    paths += [f"python.keras.{home}" for home in homes.split()]
    return Row(f"api.keras.{module}", " ".join(path.rstrip(".") for path in paths), names)


def _backend(module: str, names: str) -> Row:
    return Row(module, "keras.backend python.keras.backend", names)


def _ranks(*stems: str) -> str:
    return " ".join(stem.replace("#", f"{rank}D") for stem in stems for rank in (1, 2, 3))


_SHARED_FUNCTIONS = """mean_squared_error mean_absolute_error mean_absolute_percentage_error
mean_squared_logarithmic_error kullback_leibler_divergence mse=mean_squared_error MSE=mean_squared_error
mae=mean_absolute_error MAE=mean_absolute_error mape=mean_absolute_percentage_error MAPE=mean_absolute_percentage_error
msle=mean_squared_logarithmic_error MSLE=mean_squared_logarithmic_error kld=kullback_leibler_divergence
KLD=kullback_leibler_divergence hinge squared_hinge poisson binary_crossentropy categorical_crossentropy
sparse_categorical_crossentropy cosine=cosine_similarity cosine_proximity=cosine_similarity"""
_SHARED_CLASSES = """MeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError Hinge
SquaredHinge CategoricalHinge Poisson KLDivergence BinaryCrossentropy CategoricalCrossentropy
SparseCategoricalCrossentropy CosineSimilarity"""
_OPTIMIZERS = {"gradient_descent": "SGD"} | {
    name.lower(): name for name in ["RMSprop", "Adagrad", "Adadelta", "Adam", "Adamax", "Nadam", "Ftrl"]
}
_PUBLIC = """activations backend callbacks constraints initializers layers losses metrics models optimizers
preprocessing regularizers utils"""

ROWS = [
    _keras("models.model", ". models", "Model", "engine.training"),
    _keras("models.network", "", "Network", "engine.network"),
    _keras("models.sequential", ". models", "Sequential", "engine.sequential"),
    _keras("models.sequential", "models", "clone_model"),
    _keras("models.files", "models", "save_model load_model model_from_json", "saving"),
    _keras("models.estimators", "estimator", "model_to_estimator"),
    _keras("models.topology", "utils", "get_source_inputs", "utils.layer_utils"),
    _keras("layers.catalog", "models", "model_from_config=deserialize_layer"),
    _keras("layers.catalog", "layers", "deserialize=deserialize_layer"),
    _keras("catalogs", "layers losses metrics optimizers optimizers.schedules", "serialize"),
    _keras(
        "catalogs",
        "utils",
        "CustomObjectScope custom_object_scope=CustomObjectScope serialize_keras_object=serialize",
        "utils.generic_utils",
    ),
    _keras("layers.inputs", ". layers", "Input", "engine engine.input_layer models"),
    _keras("layers.inputs", "layers", "InputLayer", "engine engine.input_layer"),
    _keras("layers.embedding", "layers", "Embedding", "layers.embeddings"),
    _keras("layers.lambdas", "layers", "Lambda", "layers.core"),
    _keras("layers.attention", "layers", "Attention AdditiveAttention", "layers.dense_attention"),
    _keras("layers.wrappers", "layers", "Wrapper TimeDistributed Bidirectional", "layers.wrappers"),
    _keras("layers.recurrent", "layers", "RNN SimpleRNN LSTM GRU", "layers.recurrent"),
    _keras("layers.recurrent", "layers", "CuDNNLSTM CuDNNGRU", "layers.cudnn_recurrent"),
    _keras(
        "layers.cells", "layers", "AbstractRNNCell SimpleRNNCell LSTMCell GRUCell StackedRNNCells", "layers.recurrent"
    ),
    _keras(
        "layers.merging",
        "layers",
        """Add Subtract Multiply Average Maximum Minimum Concatenate Dot add subtract multiply average maximum minimum
        concatenate dot""",
        "layers.merge",
    ),
    _keras("layers.reshaping", "layers", "Reshape Permute RepeatVector", "layers.core"),
    _keras("layers.reshaping", "layers", _ranks("ZeroPadding#", "Cropping#", "UpSampling#"), "layers.convolutional"),
    _keras(
        "layers.reshaping",
        "layers",
        _ranks(
            "GlobalAveragePooling#",
            "GlobalMaxPooling#",
            "GlobalAvgPool#=GlobalAveragePooling#",
            "GlobalMaxPool#=GlobalMaxPooling#",
        ),
        "layers.pooling",
    ),
    _keras(
        "layers.elementwise",
        "layers",
        f"Activation ActivityRegularization Masking {_ranks('SpatialDropout#')}",
        "layers.core",
    ),
    _keras(
        "layers.elementwise",
        "layers",
        "LeakyReLU PReLU ELU ThresholdedReLU Softmax ReLU",
        "layers.advanced_activations",
    ),
    _keras("layers.elementwise", "layers", "GaussianNoise GaussianDropout AlphaDropout", "layers.noise"),
    _keras("layers.elementwise", "layers", "LayerNormalization", "layers.normalization"),
    _keras("losses", "losses metrics", _SHARED_FUNCTIONS),
    _keras("losses", "losses", f"{_SHARED_CLASSES} Loss LogCosh Huber categorical_hinge logcosh cosine_similarity"),
    _keras("losses", "losses", "get deserialize=get"),
    _keras("losses", "", "LossFunctionWrapper huber_loss", "losses"),
    _keras(
        "measures.means",
        "metrics",
        f"""{_SHARED_CLASSES} Accuracy BinaryAccuracy CategoricalAccuracy SparseCategoricalAccuracy
        TopKCategoricalAccuracy SparseTopKCategoricalAccuracy LogCoshError RootMeanSquaredError MeanRelativeError
        binary_accuracy categorical_accuracy sparse_categorical_accuracy top_k_categorical_accuracy
        sparse_top_k_categorical_accuracy""",
    ),
    _keras("measures.means", "", "MeanMetricWrapper accuracy", "metrics"),
    _keras(
        "measures.confusion",
        "metrics",
        """TruePositives TrueNegatives FalsePositives FalseNegatives Precision Recall AUC MeanIoU
        SensitivityAtSpecificity SpecificityAtSensitivity""",
    ),
    _keras("measures.catalog", "metrics", "get=get_metric deserialize=get_metric"),
    _keras("optimizers.base", "optimizers", "Optimizer"),
    _keras("optimizers.base", "", "TFOptimizer", "optimizers"),
    _keras("optimizers.base", "", "OptimizerV2=Optimizer", "optimizer_v2.optimizer_v2"),
    *(_keras("optimizers.stock", "optimizers", name, f"optimizer_v2.{home}") for home, name in _OPTIMIZERS.items()),
    _keras("optimizers.stock", "optimizers", "get=get_optimizer deserialize=deserialize_optimizer"),
    _keras(
        "optimizers.schedules",
        "optimizers.schedules",
        """LearningRateSchedule ExponentialDecay InverseTimeDecay PolynomialDecay PiecewiseConstantDecay
        deserialize=deserialize_schedule""",
        "optimizer_v2.learning_rate_schedule",
    ),
    Row("api.keras.optimizers.schedules", "keras.experimental", "CosineDecay CosineDecayRestarts"),
    _keras("callbacks.base", "callbacks", "Callback History LambdaCallback"),
    _keras("callbacks.progress", "callbacks", "ProgbarLogger"),
    _keras("callbacks.progress", "utils", "Progbar", "utils.generic_utils"),
    _keras("callbacks.records", "callbacks", "CSVLogger TensorBoard"),
    _keras(
        "callbacks.steering",
        "callbacks",
        "EarlyStopping ReduceLROnPlateau LearningRateScheduler TerminateOnNaN ModelCheckpoint",
    ),
    _keras("cached_files", "utils", "get_file", "utils.data_utils"),
    _keras("sequences", "utils", "Sequence", "utils.data_utils"),
    _keras("preprocessing", "utils", "to_categorical normalize", "utils.np_utils"),
    _keras("preprocessing", "preprocessing.sequence", "pad_sequences"),
    _keras("preprocessing", "preprocessing.text", "Tokenizer text_to_word_sequence hashing_trick one_hot=hashed_words"),
    _keras("state", "backend", "clear_session learning_phase_scope"),
    _keras(
        "settings",
        "backend",
        "floatx set_floatx cast_to_floatx epsilon set_epsilon image_data_format set_image_data_format backend",
    ),
    _keras("activations", "backend", "relu elu sigmoid hard_sigmoid softplus softsign tanh"),
    _keras("backend.recurrence", "backend", "rnn"),
    _keras(
        "backend.values",
        "backend",
        """variable constant zeros ones eye placeholder=keras_placeholder is_keras_tensor is_sparse to_dense int_shape
        ndim dtype count_params get_value eval=get_value batch_get_value set_value batch_set_value update update_add
        update_sub gradients=keras_gradients get_uid reset_uids function=Function""",
    ),
    _keras(
        "backend.arithmetic",
        "backend",
        """dot batch_dot mean var std any=any_of all=all_of argmax argmin sqrt pow=power clip arange switch
        in_train_phase in_test_phase random_normal truncated_normal random_uniform random_binomial
        dropout=keras_dropout""",
    ),
    _keras(
        "backend.arrays",
        "backend",
        """concatenate expand_dims permute_dimensions flatten batch_flatten reverse tile=keras_tile
        one_hot=keras_one_hot repeat repeat_elements temporal_padding spatial_2d_padding spatial_3d_padding
        resize_images resize_volumes""",
    ),
    _keras(
        "backend.neural",
        "backend",
        """categorical_crossentropy sparse_categorical_crossentropy binary_crossentropy conv1d=conv conv2d=conv
        conv3d=conv conv2d_transpose separable_conv2d depthwise_conv2d pool2d=keras_pool pool3d=keras_pool bias_add
        batch_normalization ctc_label_dense_to_sparse ctc_batch_cost ctc_decode""",
    ),
    _backend("api.math.functions", "abs square exp log round sign sin cos maximum minimum"),
    _backend("api.math.logic", "equal not_equal less less_equal greater greater_equal"),
    _backend("api.math.reductions", "sum=reduce_sum prod=reduce_prod max=reduce_max min=reduce_min"),
    _backend("api.math.cumulative", "cumsum cumprod"),
    _backend("api.array.casts", "cast"),
    _backend("api.array.constants", "zeros_like ones_like"),
    _backend("api.array.joining", "stack"),
    _backend("api.array.shapes", "shape reshape squeeze transpose"),
    _backend("api.gather.gathers", "gather"),
    _backend("api.gather.sorting", "in_top_k"),
    _backend("api.gradients.custom", "stop_gradient"),
    _backend("api.nn.activations", "softmax"),
    _backend("api.nn.normalization", "l2_normalize"),
    _backend("graph.scopes", "name_scope"),
    Alias("keras", into="contrib.keras.api.keras"),
    Alias("python.keras", into="contrib.keras.python.keras"),
    *(Alias(f"keras.{name}", into=f"contrib.keras.{name}") for name in _PUBLIC.split()),
]
