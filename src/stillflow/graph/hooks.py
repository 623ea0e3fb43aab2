"""The few things that graph objects need from later layers. Each is imported when first used."""

import importlib
from typing import Any

_PROVIDERS = {
    "load_op_declarations": "stillflow.ops.catalog",
    "binary_operator": "stillflow.ops.operators",
    "unary_operator": "stillflow.ops.operators",
    "get_item": "stillflow.ops.indexing",
    "densify": "stillflow.ops.sparse_gradients",
    "gradient_of_function": "stillflow.api.gradients.functions",
    "parse_like_file": "stillflow.compat.old_code.syntax",
    "compile_like_file": "stillflow.compat.old_code.syntax",
    "to_node_def": "stillflow.formats.graphs",
    "to_graph_def": "stillflow.formats.graphs",
    "graph_def_versions": "stillflow.formats.graphs",
    "blueprint_of": "stillflow.formats.graphs",
    "blueprint_for": "stillflow.formats.graphs",
    "set_attr": "stillflow.formats.graphs",
    "op_def_of": "stillflow.formats.graph_defs.op_defs",
    "to_shape_proto": "stillflow.formats.tensors",
    "to_tensor_proto": "stillflow.formats.tensors",
}


def __getattr__(name: str) -> Any:
    if name not in _PROVIDERS:
        raise AttributeError(name)
    provided = globals()[name] = getattr(importlib.import_module(_PROVIDERS[name]), name)
    return provided
