"""The libraries that edit a finished graph: `contrib.copy_graph`, `contrib.graph_editor` and `contrib.quantize`."""

from stillflow.compat.rows import Row

_EDITOR = "contrib.graph_editor"
_QUANTIZE = "contrib.quantize.python"


def _editor(ours: str, theirs: str, names: str) -> Row:
    return Row(f"api.graph_editor.{ours}", into=f"{_EDITOR} {_EDITOR}.{theirs}", names=names)


ROWS = [
    Row(
        "api.graphs.copy_elements",
        into="contrib.copy_graph contrib.copy_graph.python.util.copy_elements",
        names="copy_op_to_graph copy_variable_to_graph get_copied_op",
    ),
    _editor(
        "elements",
        "util",
        """make_list_of_op make_list_of_t get_tensors get_generating_ops get_consuming_ops ControlOutputs
        placeholder_name make_placeholder_from_tensor make_placeholder_from_dtype_and_shape""",
    ),
    Row(
        "api.graph_editor.elements",
        into=f"{_EDITOR}.util",
        names="""is_iterable concatenate_unique flatten_tree transform_tree check_graphs get_unique_graph scope_finalize
        scope_dirname scope_basename get_predefined_collection_names find_corresponding_elem find_corresponding""",
    ),
    Row("api.graph_editor.elements", into=_EDITOR, names="ph=make_placeholder_from_dtype_and_shape"),
    _editor(
        "selection",
        "select",
        """can_be_regex make_regex filter_ts filter_ts_from_regex filter_ops filter_ops_from_regex get_name_scope_ops
        check_cios get_ops_ios compute_boundary_ts get_within_boundary_ops get_forward_walk_ops get_backward_walk_ops
        get_walks_intersection_ops get_walks_union_ops select_ops select_ts select_ops_and_ts""",
    ),
    Row("api.graph_editor.selection", into=_EDITOR, names="ops=select_ops ts=select_ts"),
    _editor("matching", "match", "op_type OpMatcher matcher=OpMatcher"),
    _editor("views", "subgraph", "SubGraphView make_view make_view_from_scope"),
    Row("api.graph_editor.views", into=_EDITOR, names="sgv=make_view sgv_scope=make_view_from_scope"),
    _editor(
        "rerouting",
        "reroute",
        """swap_ts reroute_ts swap_inputs reroute_inputs swap_outputs reroute_outputs swap_ios reroute_ios
        add_control_inputs remove_control_inputs swap=swap_ios reroute_a2b=reroute_ios reroute_a2b_ts=reroute_ts
        reroute_a2b_inputs=reroute_inputs reroute_a2b_outputs=reroute_outputs reroute_b2a reroute_b2a_ts
        reroute_b2a_inputs reroute_b2a_outputs""",
    ),
    _editor(
        "rerouting",
        "edit",
        "detach_control_inputs detach_control_outputs detach_inputs detach_outputs detach connect bypass",
    ),
    _editor(
        "transforming",
        "transform",
        """replace_t_with_placeholder_handler keep_t_if_possible_handler assign_renamed_collections_handler
        transform_op_if_inside_handler copy_op_handler Transformer TransformerInfo copy copy_with_input_replacements
        graph_replace""",
    ),
    Row(
        "api.quantize.fake_ops",
        into="tf quantization python.ops.array_ops",
        names=" ".join(
            f"fake_quant_with_min_max_{kind}{suffix}"
            for kind in ("args", "vars", "vars_per_channel")
            for suffix in ("", "_gradient")
        ),
    ),
    Row(
        "api.quantize.rewrites",
        into=f"contrib.quantize {_QUANTIZE}.quantize_graph",
        names="""create_training_graph create_eval_graph experimental_create_training_graph
        experimental_create_eval_graph""",
    ),
    Row("api.quantize.rewrites", into=f"{_QUANTIZE}.quantize_graph", names="_create_graph"),
    Row("api.quantize.insertion", into=f"{_QUANTIZE}.quantize", names="Quantize _InsertQuantOp"),
    Row("api.quantize.folding", into=f"{_QUANTIZE}.fold_batch_norms", names="FoldBatchNorms"),
    Row(
        "api.quantize.ranges", into=f"{_QUANTIZE}.quant_ops", names="FixedQuantize LastValueQuantize MovingAvgQuantize"
    ),
    Row(
        "api.quantize.common",
        into=f"{_QUANTIZE}.common",
        names="BatchNormGroups GetEndpointActivationOp CreateOrGetQuantizationStep DropStringPrefix RerouteTensor",
    ),
    Row(
        "api.quantize.patterns",
        into=f"{_QUANTIZE}.graph_matcher",
        names="Pattern OpTypePattern OneofPattern MatchResult GraphMatcher",
    ),
    Row("api.quantize.patterns", into=f"{_QUANTIZE}.input_to_ops", names="InputToOps"),
]
