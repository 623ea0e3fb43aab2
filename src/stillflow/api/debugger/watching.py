"""`debug_utils`: putting watches into `RunOptions`."""

import re
from collections.abc import Callable
from typing import Any

from stillflow.formats import messages
from stillflow.graph import releases
from stillflow.graph.graph import Graph

# Where release 0.12 kept the watches.
messages.RunOptions.debug_tensor_watch_opts = property(lambda options: options.debug_options.debug_tensor_watch_opts)


def _listed(names: Any) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def add_debug_tensor_watch(
    run_options: Any,
    node_name: str,
    output_slot: int = 0,
    debug_ops: Any = "DebugIdentity",
    debug_urls: Any = None,
    tolerate_debug_op_creation_failures: bool = False,
    global_step: int = -1,
) -> None:
    run_options.debug_options.global_step = global_step
    run_options.debug_options.debug_tensor_watch_opts.add(
        node_name=node_name,
        output_slot=output_slot,
        debug_ops=_listed(debug_ops),
        debug_urls=_listed(debug_urls),
        tolerate_debug_op_creation_failures=tolerate_debug_op_creation_failures,
    )


def _watch_chosen(
    options: Any,
    graph: Graph,
    ops: Any,
    urls: Any,
    patterns: list[Any],
    is_wanted: Callable[[list[bool]], bool],
    *rest: Any,
) -> None:
    """`patterns` are for the node's name, its type and the tensor's dtype."""
    for name, given in (("debug_ops", ops), ("debug_urls", urls)):
        if not given:
            raise ValueError(f"{name} must not be empty or None.")
    for op in graph.get_operations():
        for tensor in op.outputs:
            texts = op.name, op.type, tensor.dtype.name
            if is_wanted([bool(re.match(pattern, text)) for pattern, text in zip(patterns, texts) if pattern]):
                add_debug_tensor_watch(options, op.name, tensor.value_index, ops, urls, *rest)


def watch_graph(
    run_options: Any,
    graph: Graph,
    debug_ops: Any = "DebugIdentity",
    debug_urls: Any = None,
    node_name_regex_whitelist: Any = None,
    op_type_regex_whitelist: Any = None,
    tensor_dtype_regex_whitelist: Any = None,
    tolerate_debug_op_creation_failures: bool = False,
    global_step: int = -1,
    reset_disk_byte_usage: bool = False,
) -> None:
    patterns = [node_name_regex_whitelist, op_type_regex_whitelist, tensor_dtype_regex_whitelist]
    rest = tolerate_debug_op_creation_failures, global_step
    _watch_chosen(run_options, graph, debug_ops, debug_urls, patterns, all, *rest)
    if not any(patterns) and not releases.version().startswith("0."):
        add_debug_tensor_watch(run_options, "*", -1, debug_ops, debug_urls, *rest)
    run_options.debug_options.reset_disk_byte_usage = reset_disk_byte_usage


def watch_graph_with_blacklists(
    run_options: Any,
    graph: Graph,
    debug_ops: Any = "DebugIdentity",
    debug_urls: Any = None,
    node_name_regex_blacklist: Any = None,
    op_type_regex_blacklist: Any = None,
    tensor_dtype_regex_blacklist: Any = None,
    tolerate_debug_op_creation_failures: bool = False,
    global_step: int = -1,
    reset_disk_byte_usage: bool = False,
) -> None:
    patterns = [node_name_regex_blacklist, op_type_regex_blacklist, tensor_dtype_regex_blacklist]
    rest = tolerate_debug_op_creation_failures, global_step
    _watch_chosen(run_options, graph, debug_ops, debug_urls, patterns, lambda matches: not any(matches), *rest)
    run_options.debug_options.reset_disk_byte_usage = reset_disk_byte_usage
