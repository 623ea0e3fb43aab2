"""Whether a run goes to a GPU. It follows from the graph and the shapes of the feeds, never from a clock."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from stillflow.graph.functions import Function
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import Shape
from stillflow.graph.tensor import Tensor
from stillflow.ops import Op
from stillflow.runtime.devices import gpus_of
from stillflow.runtime.plan import Plan
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call, flattened

if TYPE_CHECKING:
    from stillflow.runtime.state import Run

# A CPU gets through this many elements in the time that it takes to start one kernel on a GPU.
LEAST_MEAN_WORK = 1 << 15

_GUESSED_SIZE = 32  # of an axis that neither the graph nor a feed settles, and of a loop's count of turns
_PRODUCTS_PER_ELEMENT = 64
_MOST_OPEN_AXES = 3


class CpuOrGpu:
    """Stands in for a `Plan` in a session that may have a GPU."""

    def __init__(self, plan: Plan, feeds: Sequence[Tensor], settings: Settings) -> None:
        self._on_cpu, self._settings = plan, settings
        self._open_axes = [_open_axes(tensor.static_shape) for tensor in feeds]
        self._choose = functools.lru_cache(256)(self._plan_for)

    def __call__(self, run: Run, values: Sequence[Any]) -> list[Any]:
        return self._choose(*[value.shape for value in values])(run, values)

    def with_settings(self, settings: Settings) -> CpuOrGpu:
        twin = CpuOrGpu(self._on_cpu.with_settings(settings), [], settings)
        twin._open_axes = self._open_axes
        return twin

    def _plan_for(self, *shapes: tuple[int, ...]) -> Any:
        is_wanted = self._settings.device == "cuda" or self._is_heavy(shapes)
        return self._on_gpu if is_wanted and not self._on_cpu.initializes and gpus_of(self._settings) else self._on_cpu

    @functools.cached_property
    def _on_gpu(self) -> Any:
        from stillflow.backends.gpu_namespace import to_host

        plan = self._on_cpu.with_settings(dataclasses.replace(self._settings, on_gpu=True))
        return lambda run, values: list(map(to_host, plan(run, values)))

    def _is_heavy(self, shapes: Sequence[tuple[int, ...]]) -> bool:
        """An axis that the graph leaves open is taken to be like those of the feed that is most open."""
        fed = [shape if axes is None else [shape[at] for at in axes] for shape, axes in zip(shapes, self._open_axes)]
        sizes = [*max(fed, key=lambda sizes: (math.prod(sizes), len(sizes)), default=()), *[_GUESSED_SIZE] * 3]
        work, count = self._estimate
        return sum(each * math.prod(sizes[:axes]) for axes, each in enumerate(work)) > LEAST_MEAN_WORK * count

    @functools.cached_property
    def _estimate(self) -> tuple[list[float], float]:
        """The work on tensors of 0, 1, 2 and more open axes, as if those were of size 1, and the count of ops."""
        work, count = [0.0] * (_MOST_OPEN_AXES + 1), 0.0
        calls = [step.node for step in flattened(self._on_cpu.steps) if isinstance(step, Call)]
        for node in _with_functions(calls):
            if (node.rule.traits.on != "numpy" or hasattr(node.rule, "gpu_kernel")) and (costs := _costs(node)):
                turns = 1 if node.loop is None else _GUESSED_SIZE
                count += turns
                for axes, cost in costs.items():
                    work[axes] += turns * cost
        return work, count


def _open_axes(shape: Shape) -> list[int] | None:
    return None if shape.dims is None else [axis for axis, size in enumerate(shape.dims) if size is None]


def _with_functions(nodes: Iterable[Operation]) -> Iterator[Operation]:
    pending, seen = list(nodes), set()
    while pending:
        node = pending.pop()
        yield node
        for attr in vars(node.rule).values() if node.rule.takes_any_array else ():
            if isinstance(attr, Function) and attr.results and attr not in seen:
                seen.add(attr)
                pending += attr.results[0].graph.get_operations()


def _least(shape: Shape) -> tuple[int, ...]:
    return tuple(1 if size is None else size for size in shape.dims or ())


def _costs(node: Operation) -> dict[int, float]:
    """In elements, by the count of open axes. Empty for an op that starts no kernel, or whose size is unknown."""
    rule = node.rule
    if rule.takes_any_array or rule.traits.forwards or node.type in ("Reshape", "Const"):
        return {}
    by_rows = any(argument.name == "indices" for argument in rule.signature.inputs)
    tensors = [each for each in (*node.inputs, *node.outputs) if not (by_rows and each.dtype._is_ref_dtype)]
    tensors = [each for each in tensors if not (rule.traits.reads_rows and each is node.inputs[0])]
    shapes = [each.static_shape for each in tensors if each.dtype.is_floating or each.dtype.is_complex]
    costs: dict[int, float] = {}
    for shape in shapes:
        if shape.dims:
            axes = min(shape.dims.count(None), _MOST_OPEN_AXES)
            costs[axes] = max(costs.get(axes, 0), math.prod(_least(shape)))
    if costs and (products := _products(node)):
        costs[max(costs)] += products
    return costs


def _products(node: Operation) -> float:
    """What a matrix product or a convolution costs beyond reading and writing."""
    if type(node.rule).work is not Op.work:
        return node.rule.work(*[_least(tensor.static_shape) for tensor in node.inputs])
    if node.type in ("Conv2D", "Conv3D"):
        window = math.prod(_least(node.inputs[1].static_shape)[:-1])
        return math.prod(_least(node.outputs[0].static_shape)) * window / _PRODUCTS_PER_ELEMENT
    return 0
