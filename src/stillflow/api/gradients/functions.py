"""The gradient of a graph function."""

import threading

from stillflow.api.gradients.backprop import carries_gradient, gradients
from stillflow.graph.functions import Function
from stillflow.ops import raw
from stillflow.ops.gradient_helpers import zeros_like
from stillflow.ops.sparse_gradients import densify

_lock = threading.RLock()  # An imported function is first differentiated by whichever run needs that.


def gradient_of_function(function: Function) -> Function:
    """It is built beside the function's body, in the same graph, and repeats what it needs of that."""
    with _lock:
        if function.gradient is None:
            function.gradient = _derive(function)
        return function.gradient


def _derive(function: Function) -> Function:
    graph = function.results[0].graph
    with graph.as_default():
        seeds = [raw.Placeholder(dtype=y.dtype, shape=y.static_shape, name="grad") for y in function.results]
        pairs = [(y, seed) for y, seed in zip(function.results, seeds) if carries_gradient(y)]
        found = gradients([y for y, _ in pairs], function.arguments, [seed for _, seed in pairs])
        results = [zeros_like(x) if dx is None else densify(dx) for x, dx in zip(function.arguments, found)]
    return Function(f"{function.name}_grad", [*function.arguments, *seeds], results)
