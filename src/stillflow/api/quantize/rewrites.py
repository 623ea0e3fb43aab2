"""The training and evaluation rewrites: folding, then quantising."""

from stillflow.api.quantize.folding import FoldBatchNorms
from stillflow.api.quantize.insertion import Quantize
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph

_OPTIMIZER_STEPS = ("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply")


def create_training_graph(input_graph: Graph | None = None, quant_delay: int = 0) -> None:
    experimental_create_training_graph(input_graph, quant_delay=quant_delay)


def create_eval_graph(input_graph: Graph | None = None) -> None:
    experimental_create_eval_graph(input_graph)


def experimental_create_training_graph(
    input_graph: Graph | None = None,
    weight_bits: int = 8,
    activation_bits: int = 8,
    symmetric: bool = False,
    quant_delay: int | None = 0,
    freeze_bn_delay: int | None = None,
    scope: str | None = None,
) -> None:
    _create_graph(input_graph, True, weight_bits, activation_bits, symmetric, quant_delay, freeze_bn_delay, scope)


def experimental_create_eval_graph(
    input_graph: Graph | None = None,
    weight_bits: int = 8,
    activation_bits: int = 8,
    symmetric: bool = False,
    quant_delay: int | None = None,
    scope: str | None = None,
) -> None:
    _create_graph(input_graph, False, weight_bits, activation_bits, symmetric, quant_delay, None, scope)


def _create_graph(
    input_graph: Graph | None = None,
    is_training: bool = True,
    weight_bits: int = 8,
    activation_bits: int = 8,
    symmetric: bool = False,
    quant_delay: int | None = None,
    freeze_bn_delay: int | None = None,
    scope: str | None = None,
) -> None:
    graph = input_graph or get_default_graph()
    if steps := sorted({op.type for op in graph.get_operations() if op.type.startswith(_OPTIMIZER_STEPS)}):
        raise ValueError(
            f"Training op found in graph, exiting {steps}. Its gradients would not see the quantisers: "
            "rewrite the graph before calling the optimizer."
        )
    FoldBatchNorms(graph, is_training, freeze_bn_delay)
    Quantize(graph, is_training, weight_bits, activation_bits, symmetric, quant_delay=quant_delay, scope=scope)
