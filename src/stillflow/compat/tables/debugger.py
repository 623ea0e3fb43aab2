"""tfdbg. Release 0.12 had its modules outside `lib`."""

from stillflow.compat.rows import Row

_TOP = "python.debug"
_DATA = f"{_TOP}.lib.debug_data {_TOP}.debug_data"
_GRAPHS = f"{_TOP}.lib.debug_graphs"
_WRAPPERS = f"{_TOP} {_TOP}.wrappers"

ROWS = [
    Row(
        "api.debugger.graphs",
        into=f"{_TOP}.debug_data",
        names="_is_copy_node=is_copy_node _is_debug_node=is_debug_node _parse_debug_node_name=parse_debug_node_name",
    ),
    Row(
        "api.debugger.watching",
        into=f"{_TOP} {_TOP}.lib.debug_utils {_TOP}.debug_utils",
        names="add_debug_tensor_watch watch_graph watch_graph_with_blacklists",
    ),
    Row(
        "api.debugger.data",
        into=f"{_TOP} {_DATA}",
        names="DebugTensorDatum has_inf_or_nan load_tensor_from_event load_tensor_from_event_file",
    ),
    Row("api.debugger.data", into=_DATA, names="InconvertibleTensorProto"),
    Row("api.debugger.dumps", into=f"{_TOP} {_DATA}", names="DebugDumpDir"),
    Row(
        "api.debugger.dumps",
        into=_DATA,
        names="WatchKeyDoesNotExistInDebugDumpDirError extract_core_metadata_from_event_proto",
    ),
    Row(
        "formats.debug_dumps",
        into=_DATA,
        names="""METADATA_FILE_PREFIX CORE_METADATA_TAG GRAPH_FILE_TAG DEVICE_TAG FETCHES_INFO_FILE_TAG
        FEED_KEYS_INFO_FILE_TAG device_name_to_device_path device_path_to_device_name""",
    ),
    Row("api.debugger.graphs", into=f"{_GRAPHS} {_TOP}.debug_data", names="parse_node_or_tensor_name"),
    Row(
        "api.debugger.graphs",
        into=_GRAPHS,
        names="get_node_name get_output_slot is_copy_node is_debug_node parse_debug_node_name",
    ),
    Row("api.debugger.graphs", into=f"{_TOP} {_GRAPHS}", names="reconstruct_non_debug_graph_def"),
    Row("api.debugger.wrappers", into=f"{_WRAPPERS}.framework", names="WatchOptions"),
    Row("api.debugger.wrappers", into=f"{_WRAPPERS}.dumping_wrapper", names="DumpingDebugWrapperSession"),
    Row("api.debugger.wrappers", into=f"{_WRAPPERS}.local_cli_wrapper", names="LocalCLIDebugWrapperSession"),
    Row("api.debugger.wrappers", into=f"{_WRAPPERS}.hooks", names="DumpingDebugHook LocalCLIDebugHook"),
]
