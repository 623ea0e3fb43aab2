from stillflow.compat.rows import Alias, Fallback, Row

_FRAMEWORK = "contrib.framework contrib.framework.python.ops contrib.slim"
_OPS = "contrib.framework.python.ops"
_TENSOR_UTIL = "contrib.framework contrib.framework.python.framework contrib.framework.python.framework.tensor_util"
_INTERNAL = "contrib.layers.python.layers"
_NETS = "contrib.slim.python.slim.nets"


def _layers(module: str = "layers") -> str:
    return f"contrib.layers {_INTERNAL} {_INTERNAL}.{module}"


def _resnet(version: str) -> Row:
    names = [f"resnet_{version}{ending}" for ending in ("", "_block", "_50", "_101", "_152", "_200")]
    return Row(
        "api.slim.nets.resnets",
        into=f"{_NETS}.resnet_{version}",
        names=f"{' '.join(names)} bottleneck=bottleneck_{version} resnet_arg_scope",
    )


ROWS = [
    Row(
        "api.slim.arg_scope",
        into=_FRAMEWORK,
        names="arg_scope add_arg_scope current_arg_scope has_arg_scope arg_scoped_arguments arg_scope_func_key",
    ),
    Row(
        "api.slim.variables",
        into=f"{_FRAMEWORK} {_OPS}.variables",
        names="""variable model_variable local_variable global_variable zero_initializer add_model_variable
        get_variables get_model_variables get_local_variables get_trainable_variables get_variables_by_suffix
        get_variables_by_name get_unique_variable get_variables_to_restore get_variable_full_name filter_variables
        assert_or_get_global_step VariableDeviceChooser""",
    ),
    Row(
        "api.slim.restoring",
        into=f"{_FRAMEWORK} {_OPS}.variables",
        names="assign_from_values assign_from_values_fn assign_from_checkpoint assign_from_checkpoint_fn",
    ),
    Row(
        "api.train.global_step",
        into=f"contrib.slim {_OPS} {_OPS}.variables",
        names="get_global_step create_global_step get_or_create_global_step assert_global_step",
    ),
    Row("api.slim.tensors", into=_TENSOR_UTIL, names="reduce_sum_n assert_scalar_int with_shape with_same_shape"),
    Row("api.slim.tensors", into="contrib.framework", names="get_placeholders py_func"),
    Row("api.slim.tensors", into="contrib.framework.python.framework.graph_util", names="get_placeholders"),
    Row("api.gather.sorting", into=f"{_OPS}.sort_ops", names="sort argsort"),
    Row("api.slim.tensors", into="contrib.framework python.framework.smart_cond", names="smart_case"),
    Row("api.assertions.shapes", into=_TENSOR_UTIL, names="assert_scalar"),
    Row("api.assertions.types", into=_TENSOR_UTIL, names="assert_same_float_dtype"),
    Row("api.slim.tensors", into=_TENSOR_UTIL, names="remove_squeezable_dimensions"),
    Row("graph.conversion", into=_TENSOR_UTIL, names="is_tensor"),
    Row("graph.composites", into=_TENSOR_UTIL, names="convert_to_tensor_or_sparse_tensor"),
    Row("graph.scopes", into=f"contrib.framework {_OPS}.ops", names="get_name_scope"),
    Row("api.slim.tensors", into=f"contrib.framework {_OPS}.ops", names="get_graph_from_inputs"),
    Row("graph.proto_functions", into="contrib.framework", names="strip_name_scope prepend_name_scope"),
    Row(
        "api.platform.deprecation",
        into="contrib.framework contrib.framework.python.framework python.util.deprecation",
        names="deprecated deprecated_args deprecated_arg_values",
    ),
    Row("api.platform.deprecation", into="python.util.deprecation", names="silence"),
    Row("api.platform.deprecation", into="contrib.framework contrib.layers", names="experimental"),
    Row("api.platform.deprecation", into="contrib.layers", names="deprecated deprecated_arg_values"),
    Row(
        "api.platform.module_contents",
        into="nn contrib.framework contrib.layers contrib.metrics contrib.training contrib.util",
        names="make_all",
    ),
    Row(
        "api.random.orthogonal_kernels",
        into="contrib.framework python.ops.init_ops",
        names="""convolutional_delta_orthogonal=ConvolutionDeltaOrthogonal
        convolutional_orthogonal_1d=ConvolutionOrthogonal1D convolutional_orthogonal_2d=ConvolutionOrthogonal2D
        convolutional_orthogonal_3d=ConvolutionOrthogonal3D""",
    ),
    Row(
        "api.saving.remapping",
        into=f"contrib.framework {_OPS}.checkpoint_ops",
        names="load_and_remap_matrix_initializer load_embedding_initializer load_linear_multiclass_bias_initializer",
    ),
    Row("api.slim.reversible", into=_layers("rev_block_lib"), names="RevBlock"),
    Row("api.arguments", into="python.util.deprecation", names="deprecated_argument_lookup=either"),
    Row(
        "api.slim.weighted",
        into=_layers(),
        names="""fully_connected linear relu=relu_layer relu6=relu6_layer elu=elu_layer convolution conv1d conv2d conv3d
        convolution1d=conv1d convolution2d=conv2d convolution3d=conv3d conv2d_transpose conv3d_transpose
        convolution2d_transpose=conv2d_transpose convolution3d_transpose=conv3d_transpose separable_convolution2d
        separable_conv2d=separable_convolution2d convolution2d_in_plane conv2d_in_plane=convolution2d_in_plane bias_add
        legacy_fully_connected legacy_linear legacy_relu""",
    ),
    Row(
        "api.slim.plain",
        into=_layers(),
        names="""max_pool2d max_pool3d avg_pool2d avg_pool3d pool dropout flatten softmax spatial_softmax
        one_hot_encoding dense_to_sparse maxout images_to_sequence sequence_to_images scale_gradient repeat stack""",
    ),
    Row("api.slim.batch_norm", into=_layers(), names="batch_norm"),
    Row("api.slim.divisive", into=_layers(), names="GDN gdn"),
    Row("api.slim.normalization", into=_layers(), names="layer_norm unit_norm poincare_normalize"),
    Row("api.slim.normalization", into=_layers("normalization"), names="instance_norm group_norm"),
    Row("api.slim.embeddings", into=_layers("encoders"), names="embed_sequence bow_encoder"),
    Row("api.gather.embeddings", into=_layers("embedding_ops"), names="safe_embedding_lookup_sparse"),
    Row("api.slim.embeddings", into=_layers("embedding_ops"), names="embedding_lookup_unique"),
    Row(
        "api.random.initializers",
        into=_INTERNAL,
        names="""xavier_initializer xavier_initializer_conv2d=xavier_initializer
        variance_scaling_initializer=contrib_variance_scaling""",
    ),
    Row(
        "api.slim.regularizers",
        into=_layers("regularizers"),
        names="l1_regularizer l2_regularizer l1_l2_regularizer sum_regularizer apply_regularization",
    ),
    Row(
        "api.slim.optimizers",
        into=_layers("optimizers"),
        names="optimize_loss adaptive_clipping_fn OPTIMIZER_CLS_NAMES OPTIMIZER_SUMMARIES",
    ),
    Row(
        "api.slim.summaries",
        into=_layers("summaries"),
        names="""summarize_tensor summarize_tensors summarize_activation summarize_activations summarize_collection
        summarize_variables summarize_weights summarize_biases""",
    ),
    Row(
        "api.slim.summaries",
        into="contrib.slim.summaries",
        names="""add_histogram_summary add_histogram_summaries add_image_summary add_image_summaries add_scalar_summary
        add_scalar_summaries add_zero_fraction_summary add_zero_fraction_summaries""",
    ),
    Row(
        "api.slim.utils",
        into=f"{_INTERNAL}.utils",
        names="""NamedOutputs collect_named_outputs append_tensor_alias get_tensor_aliases gather_tensors_aliases
        convert_collection_to_dict constant_value static_cond smart_cond get_variable_collections last_dimension
        channel_dimension n_positive_integers two_element_tuple""",
    ),
    Row(
        "api.slim.model_analyzer",
        into="contrib.slim.model_analyzer",
        names="analyze_vars analyze_ops tensor_description",
    ),
    Fallback("tensorflow.contrib.layers", into="contrib.slim"),
    *(
        Alias(f"{_INTERNAL}.{name}", into=f"contrib.slim.{name} contrib.layers.{name}")
        for name in ("layers", "utils", "initializers", "regularizers", "optimizers")
    ),
    Alias(f"{_INTERNAL}.summaries", into="contrib.layers.summaries"),
    Alias(f"{_OPS}.variables", into="contrib.slim.variables"),
    Alias("contrib.slim.summaries", into="contrib.slim.python.slim.summaries"),
    Alias("contrib.slim.model_analyzer", into="contrib.slim.python.slim.model_analyzer"),
    Row("api.slim.nets.chains", into=f"{_NETS}.alexnet", names="alexnet_v2 alexnet_v2_arg_scope"),
    Row("api.slim.nets.chains", into=f"{_NETS}.overfeat", names="overfeat overfeat_arg_scope"),
    Row(
        "api.slim.nets.chains", into=f"{_NETS}.vgg", names="vgg_a vgg_16 vgg_19 vgg_d=vgg_16 vgg_e=vgg_19 vgg_arg_scope"
    ),
    Row(
        "api.slim.nets.resnets",
        into=f"{_NETS}.resnet_utils",
        names="Block subsample conv2d_same stack_blocks_dense resnet_arg_scope",
    ),
    _resnet("v1"),
    _resnet("v2"),
    *(
        Row(
            "api.slim.nets.inceptions",
            into=f"{_NETS}.inception {_NETS}.{net}",
            names=f"{net} {net}_base {net}_arg_scope",
        )
        for net in ("inception_v1", "inception_v2", "inception_v3")
    ),
    Alias(_NETS, into="contrib.slim.nets"),
]
