"""`Plan`: the function that computes some tensors from others, and how its failures reach the program."""

from __future__ import annotations

import copy
import dataclasses
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.backends.cores import pools
from stillflow.graph import errors
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor
from stillflow.ops.declaration import BAD_INPUT_ERRORS
from stillflow.ops.queues.readers import records_behind
from stillflow.runtime.debugging.probes import ProbedLowering
from stillflow.runtime.lowering import Lowering
from stillflow.runtime.native.tiers import Tiers
from stillflow.runtime.optimizer import mark_needed
from stillflow.runtime.ordering import is_initializer, put_in_order
from stillflow.runtime.parking import parking_function
from stillflow.runtime.pruning import Pruned
from stillflow.runtime.runners import runner
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import FILENAME
from stillflow.runtime.steps import Use, Value

if TYPE_CHECKING:
    from stillflow.runtime.state import Run


class Plan:
    """Call it with a run and a value for each feed. A partial run also has `settled` tensors and `finished` ops."""

    def __init__(
        self,
        feeds: Sequence[Tensor],
        fetches: Sequence[Tensor],
        targets: Sequence[Operation],
        run: Run,
        settings: Settings,
        settled: Mapping[Tensor, Use] | None = None,
        finished: Collection[Operation] = (),
    ) -> None:
        parameters = [Value(tensor.static_shape) for tensor in feeds]
        given = {**(settled or {}), **{tensor: Use(value) for tensor, value in zip(feeds, parameters)}}
        pruned = Pruned([*(tensor.op for tensor in fetches if tensor not in given), *targets], given, finished)
        observer = settings.observer
        lowered = (
            ProbedLowering(pruned, given, run, observer)
            if observer
            else Lowering(pruned, given, run, settings.optimize)
        )
        results = [lowered.uses[tensor] for tensor in fetches]
        for op in targets:
            if op in lowered.step_of:
                lowered.step_of[op].is_needed = True
        mark_needed(lowered.steps, [use.value for use in results])
        self.initializes = any(map(is_initializer, lowered.steps))
        self.steps = put_in_order(lowered.steps)
        self._lowered = lowered.steps, parameters, results
        self.aliased_cells = [use.value.cell if use.is_alias else None for use in results]
        if placement := run.state.placement:
            self.steps, results = placement.distribute(lowered.steps, self.steps, results)
            self._lowered = self.steps, parameters, results
        self._bind(settings)

    def _bind(self, settings: Settings) -> None:
        all_steps, parameters, results = self._lowered
        if settings.backend == "auto" and self.initializes:
            settings = dataclasses.replace(settings, backend="numpy")  # One run does not repay importing PyTorch.
        self._threads = settings.threads
        work = self.steps, parameters, results, settings
        self._function: Any = parking_function(all_steps, *work) or runner(*work)
        self.tiers = self._function if isinstance(self._function, Tiers) else None

    def with_settings(self, settings: Settings) -> Plan:
        """The same steps, run in another way."""
        twin = copy.copy(self)
        twin._bind(settings)
        return twin

    def __call__(self, run: Run, values: Sequence[Any]) -> list[Any]:
        tiers = self.tiers
        if tiers and (program := tiers.self_contained) and run.deadline is None:
            try:
                results = program(run, values)
            except MemoryError:
                results = None
            if type(results) is list:
                return results
        pools.claim(self._threads)
        try:
            with np.errstate(all="ignore"):
                results = self._function(run, *values)
        except Exception as error:
            failure = self._explain(error)
        else:
            if run.deadline is not None:
                run.check()
            return results
        finally:
            pools.release()
        raise failure

    def repeat(self, run: Run, should_stop: Callable[[], bool]) -> None:
        """Runs a plan with no feeds until told to stop. It leaves the thread pools to the program and its trainer."""
        try:
            with np.errstate(all="ignore"):
                while not should_stop():
                    run.check()
                    self._function(run)
            return
        except Exception as error:
            failure = self._explain(error)
        raise failure

    def _explain(self, error: Exception) -> errors.OpError:
        """TensorFlow's error for what a kernel raised, with the op and the line that made it."""
        traceback = error.__traceback__
        while traceback is not None and traceback.tb_frame.f_code.co_filename != FILENAME:
            traceback = traceback.tb_next
        node = None if traceback is None else traceback.tb_frame.f_globals["node_of_line"][traceback.tb_lineno]
        if node is not None and node.type.endswith("AtOwner"):  # It stands for several ops of another task.
            node = getattr(error, "op", None) or node
        kind, message = _classify(error)
        if node is not None and kind is errors.InvalidArgumentError:
            message += records_behind(node)
        failure = kind(None, node, message if node is None else f"{message}\n{node.describe()}")
        # Only a fault of ours, or an error in the program's own `py_func`, has a traceback worth showing.
        failure.__cause__ = error if kind is errors.InternalError else error.__cause__
        return failure


_BROADCAST_FAILURE = re.compile(r"operands could not be broadcast together with shapes \((.*?),?\) \((.*?),?\)")


def _classify(error: Exception) -> tuple[type[errors.OpError], str]:
    message = str(error)
    if isinstance(error, errors.OpError):
        return type(error), message
    if isinstance(error, MemoryError) or "can't allocate memory" in message or "CUDA out of memory" in message:
        return errors.ResourceExhaustedError, f"OOM: {message}"
    if isinstance(error, NotImplementedError):
        return errors.UnimplementedError, message
    if isinstance(error, BAD_INPUT_ERRORS) and not message.startswith("CUDA error"):
        if match := _BROADCAST_FAILURE.match(message):
            message = f"Incompatible shapes: [{match[1]}] vs. [{match[2]}]"
        elif message.startswith("The size of tensor a"):
            message = f"Incompatible shapes: {message}"
        return errors.InvalidArgumentError, message
    return errors.InternalError, f"A fault in stillflow: {type(error).__name__}: {message}"
