"""Chooses where each call of a GPU plan runs. A value there is on a GPU or the host, as its maker left it."""

from __future__ import annotations

import dataclasses
import enum
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.backends.gpu_namespace import Gpu, is_on_gpu, to_host
from stillflow.backends.torch_namespace import TORCH_DTYPES
from stillflow.graph import dtypes
from stillflow.graph.devices import DeviceSpec
from stillflow.graph.tensor import Tensor
from stillflow.ops import Op
from stillflow.runtime.dispatch import Function, constant_arguments, updating
from stillflow.runtime.dispatch import dispatch as dispatch_on_cpu
from stillflow.runtime.gpu.cells import MirroredCell
from stillflow.runtime.lifetimes import Lifetimes
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call, Use

Mover = Callable[[Any], Any]

_FITTING = frozenset({dtypes.resource, *map(dtypes.as_dtype, TORCH_DTYPES)})
_spec = functools.cache(DeviceSpec.from_string)


class Place(enum.Enum):
    HOST = enum.auto()
    GPU = enum.auto()
    WITH_INPUTS = enum.auto()  # on the GPU if an input is there already
    WITH_TABLE = enum.auto()  # takes or changes rows of a variable that the program put on the CPU


def belongs_on_gpu(tensor: Tensor) -> bool:
    """Integers and scalars mostly steer the run, so they stay where the host can see them without waiting."""
    dtype = tensor.dtype.base_dtype
    return dtype in _FITTING and dtype in dtypes.INEXACT and tensor.static_shape.dims != ()


def gpu_of(call: Call, gpus: Sequence[Gpu]) -> Gpu:
    """A program for more GPUs than there are goes round them."""
    spec = _spec(call.node.device)
    return gpus[(spec.device_index or 0) % len(gpus) if spec.device_type == "GPU" else 0]


def _is_in_cuda(call: Call) -> bool:
    """It has no products or poolings of integers."""
    rule = call.rule
    is_for_floats = rule.traits.on == "torch" or type(rule).work is not Op.work
    return rule.traits.on != "numpy" and not (is_for_floats and call.node.outputs[0].dtype.is_integer)


def place_of(call: Call, settings: Settings) -> Place:
    rule, node = call.rule, call.node
    fits = all(tensor.dtype.base_dtype in _FITTING for tensor in (*node.inputs, *node.outputs))
    if rule.takes_any_array:
        return Place.GPU
    if not fits or not (hasattr(rule, "gpu_kernel") or _is_in_cuda(call)):
        return Place.HOST
    if settings.backend == "torch" or rule.traits.on == "torch":
        return Place.GPU
    is_pinned = _spec(node.device).device_type == "CPU"
    by_rows = any(argument.name == "indices" for argument in rule.signature.inputs)
    if is_pinned and by_rows and call.inputs[0].value.cell is not None:
        return Place.WITH_TABLE
    made = node.inputs if rule.traits.updates else node.outputs
    return Place.GPU if not is_pinned and any(map(belongs_on_gpu, made)) else Place.WITH_INPUTS


def dispatch(call: Call, place: Place, gpu: Gpu, settings: Settings) -> Function:
    """The function takes a variable's cell where the kernel takes its value."""
    if place is Place.HOST:
        return _on_host(call, settings)
    on_gpu = _on_gpu(call, gpu, settings)
    if place is Place.GPU:
        return on_gpu
    on_host = _on_host(call, settings)
    if place is Place.WITH_TABLE:
        return lambda table, *others: (on_gpu if table.is_on_gpu else on_host)(table, *others)
    return lambda *arguments: (on_gpu if _any_on_gpu(arguments) else on_host)(*arguments)


def _any_on_gpu(arguments: Sequence[Any]) -> bool:
    for each in arguments:
        kind = type(each)
        if each.is_on_gpu if kind is MirroredCell else _any_on_gpu(each) if kind is list else is_on_gpu(each):
            return True
    return False


def _on_host(call: Call, settings: Settings) -> Function:
    chosen = dispatch_on_cpu(call, dataclasses.replace(settings, backend="numpy"), Lifetimes([], ()))
    return _moving(call, chosen.function, lambda use: _value_on_host if use.is_alias else to_host)


def _value_on_host(cell: MirroredCell) -> Any:
    return cell.value


def _on_gpu(call: Call, gpu: Gpu, settings: Settings) -> Function:
    rule = call.rule

    def mover(use: Use) -> Mover:
        if use.is_alias:
            return (lambda cell: cell.current) if rule.takes_any_array else lambda cell: cell.on(gpu)
        if rule.takes_any_array:
            return _unmoved
        if isinstance(use.value.constant, np.ndarray):
            upload = functools.cache(functools.partial(gpu.constant, use.value.constant))
            return lambda _: upload()
        return gpu.put

    if hasattr(rule, "gpu_kernel"):
        kernel: Function = functools.partial(rule.gpu_kernel, gpu)
    else:
        kernel = rule.bind(gpu, constant_arguments(call)) or functools.partial(rule.kernel, gpu)
    kernel = updating(rule, kernel, lambda cell: cell.writable_on(gpu))
    return _moving(call, kernel, mover, lambda run: run.with_settings(settings))


def _unmoved(value: Any) -> Any:
    return value


def _moving(call: Call, kernel: Function, mover: Callable[[Use], Mover], for_run: Mover = _unmoved) -> Function:
    rule, static = call.rule, call.rule.traits.static.split()
    movers = [for_run] * rule.traits.context
    for argument, uses in zip(rule.signature.inputs, rule.group_inputs(call.inputs)):
        if argument.name in static:
            movers.append(_unmoved)
        else:
            movers.append(functools.partial(_move_each, list(map(mover, uses))) if argument.is_list else mover(uses))
    if len(movers) == 1:
        [move] = movers
        return lambda x: kernel(move(x))
    if len(movers) == 2:
        first, second = movers
        return lambda x, y: kernel(first(x), second(y))
    return lambda *arguments: kernel(*_move_each(movers, arguments))


def _move_each(movers: list[Mover], values: Sequence[Any]) -> list[Any]:
    return [move(value) for move, value in zip(movers, values)]
