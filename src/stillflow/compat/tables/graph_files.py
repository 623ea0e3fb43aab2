"""Graphs as messages and files: import and export, freezing, and SavedModel."""

from stillflow.compat.rows import Row

_OPS = "python.framework.ops"
_SAVER = "train python.training.training python.training.saver"
_META_GRAPH = "python.framework.meta_graph"
_GRAPH_UTIL = "graph_util python.framework.graph_util python.framework.graph_util_impl python.client.graph_util"


def _saved_model(module: str, has_impl: bool = True) -> str:
    return f"saved_model.{module} python.saved_model.{module}" + f" python.saved_model.{module}_impl" * has_impl


_FILE_NAMES = """ASSETS_DIRECTORY ASSETS_KEY LEGACY_INIT_OP_KEY MAIN_OP_KEY SAVED_MODEL_FILENAME_PB
SAVED_MODEL_FILENAME_PBTXT SAVED_MODEL_SCHEMA_VERSION VARIABLES_DIRECTORY VARIABLES_FILENAME"""
_SIGNATURE_NAMES = """CLASSIFY_INPUTS CLASSIFY_METHOD_NAME CLASSIFY_OUTPUT_CLASSES CLASSIFY_OUTPUT_SCORES PREDICT_INPUTS
DEFAULT_SERVING_SIGNATURE_DEF_KEY PREDICT_METHOD_NAME PREDICT_OUTPUTS REGRESS_INPUTS REGRESS_METHOD_NAME
REGRESS_OUTPUTS"""
_TAGS = "SERVING TRAINING GPU TPU"
_SIGNATURES = """build_signature_def classification_signature_def predict_signature_def regression_signature_def
is_valid_signature"""
_TENSOR_INFOS = "build_tensor_info get_tensor_from_tensor_info"
_CONTAINS = "contains_saved_model maybe_saved_model_directory=contains_saved_model"

ROWS = [
    Row("graph.proto_functions", into=_OPS, names="register_proto_function strip_name_scope prepend_name_scope"),
    Row(
        "api.saving.collection_defs",
        into=_OPS,
        names="get_collection_proto_type get_to_proto_function get_from_proto_function",
    ),
    Row("api.saving.collection_defs", into="python.ops.resource_variable_ops", names="_to_proto_fn _from_proto_fn"),
    Row(
        "formats.graph_defs.op_defs", into="python.framework.op_def_registry", names="get_registered_ops=registered_ops"
    ),
    Row("api.graphs.importing", into="tf graph_util python.framework.importer", names="import_graph_def"),
    Row(
        "api.graphs.writing",
        into="io train python.training.training python.training.training_util python.framework.graph_io",
        names="write_graph",
    ),
    Row("api.saving.meta_graphs", into=_SAVER, names="export_meta_graph"),
    Row("api.saving.meta_graph_import", into=_SAVER, names="import_meta_graph"),
    Row(
        "api.saving.meta_graphs",
        into=_META_GRAPH,
        names="""export_scoped_meta_graph create_meta_graph_def add_collection_def ops_used_by_graph_def
        stripped_op_list_for_graph strip_graph_default_valued_attrs""",
    ),
    Row("api.saving.meta_graphs", into="contrib.util", names="ops_used_by_graph_def stripped_op_list_for_graph"),
    Row(
        "api.saving.meta_graph_import",
        into=_META_GRAPH,
        names="""read_meta_graph_file import_scoped_meta_graph import_scoped_meta_graph_with_return_elements
        copy_scoped_meta_graph""",
    ),
    Row(
        "api.graphs.cutting",
        into=_GRAPH_UTIL,
        names="extract_sub_graph remove_training_nodes must_run_on_cpu set_cpu0 tensor_shape_from_node_def_name",
    ),
    Row("api.graphs.freezing", into=_GRAPH_UTIL, names="convert_variables_to_constants"),
    Row("api.graphs.freezing", into="python.tools.freeze_graph", names="freeze_graph freeze_graph_with_def_protos"),
    Row("api.graphs.cutting", into="python.tools.strip_unused_lib", names="strip_unused strip_unused_from_files"),
    Row(
        "api.graphs.inference",
        into="python.tools.optimize_for_inference_lib",
        names="optimize_for_inference fold_batch_norms ensure_graph_is_valid",
    ),
    Row("api.saved_model.constants", into="saved_model", names=f"{_FILE_NAMES} {_SIGNATURE_NAMES} {_TAGS}"),
    Row(
        "api.saved_model.constants",
        into=_saved_model("constants", False),
        names=f"{_FILE_NAMES} EXTRA_ASSETS_DIRECTORY TRAIN_OP_KEY INIT_OP_SIGNATURE_KEY TRAIN_OP_SIGNATURE_KEY",
    ),
    Row("api.saved_model.constants", into=_saved_model("tag_constants", False), names=f"{_TAGS} EVAL"),
    Row(
        "api.saved_model.constants",
        into=_saved_model("signature_constants", False),
        names=f"""{_SIGNATURE_NAMES} DEFAULT_TRAIN_SIGNATURE_DEF_KEY DEFAULT_EVAL_SIGNATURE_DEF_KEY
        SUPERVISED_TRAIN_METHOD_NAME SUPERVISED_EVAL_METHOD_NAME""",
    ),
    Row("api.saved_model.signatures", into="saved_model", names=f"{_SIGNATURES} {_TENSOR_INFOS}"),
    Row(
        "api.saved_model.signatures",
        into=_saved_model("signature_def_utils"),
        names=f"""{_SIGNATURES} supervised_train_signature_def supervised_eval_signature_def op_signature_def
        load_op_from_signature_def""",
    ),
    Row(
        "api.saved_model.signatures",
        into=_saved_model("utils"),
        names=f"{_TENSOR_INFOS} build_tensor_info_from_op get_element_from_tensor_info",
    ),
    Row(
        "api.saved_model.folders",
        into="python.saved_model.utils_impl",
        names="""get_variables_dir get_variables_path get_assets_dir get_or_create_variables_dir
        get_or_create_assets_dir""",
    ),
    Row("api.saved_model.folders", into=f"saved_model {_saved_model('loader')}", names=_CONTAINS),
    Row("api.saved_model.loader", into=f"saved_model {_saved_model('loader')}", names="load"),
    Row(
        "api.saved_model.loader",
        into="python.saved_model.loader_impl",
        names="SavedModelLoader parse_saved_model get_asset_tensors get_init_op get_train_op",
    ),
    Row(
        "api.saved_model.builder",
        into="saved_model",
        names="Builder=SavedModelBuilder simple_save main_op_with_restore",
    ),
    Row("api.saved_model.builder", into=_saved_model("builder"), names="SavedModelBuilder _SavedModelBuilder"),
    Row("api.saved_model.builder", into=_saved_model("main_op"), names="main_op main_op_with_restore"),
    Row("api.saved_model.builder", into="python.saved_model.simple_save", names="simple_save"),
]
