"""What the rewrites share: names, rerouting, and the count of training steps."""

import re
from collections.abc import Collection

from stillflow.api.graph_editor.rerouting import reroute_ts
from stillflow.api.random.initializers import Zeros
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.scopes import get_variable
from stillflow.graph import dtypes
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Operation, Tensor, raw

LAYERS = ("Conv2D", "DepthwiseConv2dNative", "MatMul")
FUSED_NORMS = ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3")
ADDS = ("Add", "AddV2")
RELUS = ("Relu", "Relu6")

UNFUSED_NORM_OUTPUT = re.compile(r"(.*/|)BatchNorm/batchnorm(?:_\d+)?/add_1")
_STEP = "fake_quantization_step"


def scope_of(name: str) -> str:
    """The name scope around a name, with its closing slash."""
    return name[: name.removesuffix("/").rfind("/") + 1]


def BatchNormGroups(graph: Graph) -> list[str]:
    """The scope of each layer that has an unfused batch norm."""
    matches = (UNFUSED_NORM_OUTPUT.fullmatch(op.name) for op in graph.get_operations())
    return sorted({match[1] for match in matches if match})


def GetEndpointActivationOp(graph: Graph, prefix: str) -> Operation | None:
    found = (graph._nodes_by_name.get(prefix + name) for name in ("Relu6", "Relu", "Identity"))
    return next(filter(None, found), None)


def CreateOrGetQuantizationStep() -> Tensor:
    """Counts the runs that use it."""
    graph = get_default_graph()
    if counted := graph._nodes_by_name.get(f"{_STEP}/Identity"):
        return counted.outputs[0]
    with graph.name_scope(None), graph.building_in(None):
        collections = [GraphKeys.GLOBAL_VARIABLES]
        step = get_variable(_STEP, [], dtypes.int64, Zeros(), trainable=False, collections=collections)
        with graph.name_scope(f"{_STEP}/"):
            return raw.Identity(assign_add(step, 1))


def DropStringPrefix(s: str, prefix: str) -> str:
    return s.removeprefix(prefix)


def RerouteTensor(t0: Tensor, t1: Tensor, can_modify: Collection[Operation] | None = None) -> int:
    """Gives `t0` to the consumers of `t1`, and counts the edges that changed."""
    return reroute_ts([t0], [t1], can_modify)
