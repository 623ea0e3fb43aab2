"""What Keras keeps beside a graph: the learning phase, and a session in which its weights have values."""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from stillflow.api.placeholders import placeholder_with_default
from stillflow.api.variables.initialization import is_variable_initialized
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.variable import Variable
from stillflow.graph.scopes import get_default_graph, init_scope, name_scope, reset_default_graph
from stillflow.graph.stacks import get_default_session
from stillflow.runtime.session import Session


class _OpenCalls(threading.local):
    def __init__(self) -> None:
        self.training: list[Any] = [None]


@dataclasses.dataclass
class _Shared:
    phase: Any = None
    session: Any = None
    tracked_weights: set[Any] = dataclasses.field(default_factory=set)
    unchecked_weights: list[Any] = dataclasses.field(default_factory=list)


_open_calls = _OpenCalls()
_initializes_weights = True


def _shared() -> _Shared:
    return state_of(get_default_graph(), "keras", _Shared)


def training_arguments() -> list[Any]:
    """The `training` argument of each layer call in progress, innermost last."""
    return _open_calls.training


def fixed_learning_phase() -> int | None:
    phase = _shared().phase
    return phase if isinstance(phase, int) else None


def learning_phase() -> Any:
    """The value given to `set_learning_phase`, or else a tensor that is false unless it is fed."""
    if _shared().phase is None:
        with init_scope(), name_scope(None):
            _shared().phase = placeholder_with_default(False, (), "keras_learning_phase")
    return _shared().phase


def set_learning_phase(value: int) -> None:
    if value not in (0, 1):
        raise ValueError("Expected learning phase to be 0 or 1.")
    _shared().phase = int(value)


def track_variable(variable: Any) -> None:
    shared = state_of(variable.graph, "keras", _Shared)
    if variable not in shared.tracked_weights:
        shared.tracked_weights.add(variable)
        shared.unchecked_weights.append(variable)


@contextlib.contextmanager
def learning_phase_scope(value: int) -> Iterator[None]:
    shared, outer = _shared(), _shared().phase
    set_learning_phase(value)
    try:
        yield
    finally:
        shared.phase = outer


def clear_session() -> None:
    reset_default_graph()
    learning_phase()


def set_session(session: Any) -> None:
    state_of(session.graph, "keras", _Shared).session = session


def manual_variable_initialization(value: bool) -> None:
    """True leaves it to the program to run the initializers of new weights."""
    global _initializes_weights
    _initializes_weights = not value


def get_session(op_input_list: Sequence[Any] = ()) -> Any:
    """The default session or Keras's own, in which any new weight that has no value yet is initialized."""
    session = get_default_session()
    graph = session.graph if session else op_input_list[0].graph if op_input_list else get_default_graph()
    with graph.as_default():
        shared = _shared()
        if session is None:
            session = shared.session = shared.session or Session()
        if _initializes_weights and (weights := shared.unchecked_weights):
            ready = session.run([is_variable_initialized(weight) for weight in weights])
            session.run([weight.initializer for weight, has_value in zip(weights, ready) if not has_value])
            weights.clear()
    return session


def session_with(weights: Sequence[Any]) -> Any:
    """Also initializes those that a layer holds but did not make."""
    for weight in weights:
        if isinstance(weight, Variable):
            track_variable(weight)
    return get_session(weights)
