"""Ops that consume datasets: iterators, reductions, and the optional values that an iterator can give."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Sequence
from collections.abc import Iterator as PythonIterator
from typing import Any

import numpy as np

from stillflow.graph.errors import FailedPreconditionError, NotFoundError, OpError, OutOfRangeError
from stillflow.graph.functions import Function
from stillflow.ops import SCALAR, Array, Context, DType, Namespace, Op, Shape, invalid, op
from stillflow.ops.data.cursors import INTERRUPTIONS, Cursor, Dataset, Element, Scope, Seeds, caller
from stillflow.ops.data.declaring import once_experimental

_CONSUMES: dict[str, Any] = {"context": True, "differentiable": False, "on": "numpy"}


class _Position:
    """An iterator's place in its dataset, in one session."""

    def __init__(self, rule: IteratorV2) -> None:
        self.rule = rule
        self._lock = threading.RLock()
        self._scope: Scope | None = None
        self._cursor: Cursor | None = None
        self._dataset: Dataset | None = None
        self._asked = 0

    def start(self, dataset: Dataset, run: Context, first_seeds: Iterable[tuple[int, Seeds]] = ()) -> None:
        if self._scope is not None:
            self._scope.abandoned.set()
        with self._lock:
            self._scope = Scope(run.apart(), first_seeds=dict(first_seeds))
            self._dataset, self._cursor, self._asked = dataset, dataset.open(self._scope), 0

    def progress(self) -> list[int]:
        """How many elements were asked for, and then a key and two seeds for each unseeded op."""
        with self._lock:
            drawn = dict(self._scope.first_seeds) if self._scope else {}
            return [self._asked, *(number for key, seeds in drawn.items() for number in (key, *seeds))]

    def replay(self, run: Context, asked: int, *drawn: int) -> None:
        """Starts again with the same seeds, and reads up to the same place."""
        if not asked and self._dataset is None:
            return
        first_seeds = zip(drawn[::3], zip(drawn[1::3], drawn[2::3]))
        self.start(self._dataset or self.rule.first_dataset(run), run, first_seeds)
        for _ in range(asked):
            try:
                self.next(run)
            except INTERRUPTIONS:
                raise
            except OpError:
                continue  # The program met this error the first time.

    def next(self, run: Context) -> Element | None:
        outer, caller.run = caller.run, run
        try:
            with self._lock:
                if self._cursor is None:
                    self.start(self.rule.first_dataset(run), run)
                assert self._cursor is not None
                self._asked += 1
                chunk = self._cursor.take(1)
        finally:
            caller.run = outer
        return chunk[0] if chunk else None


class _Scalar(Op):
    def shape_rule(self, *inputs: Any) -> Shape:
        return SCALAR


def _positions(run: Context) -> dict[bytes, _Position]:
    return run.resource("iterators", dict)


@op(outputs="handle: resource", once=True, **_CONSUMES)
class IteratorV2(_Scalar):
    shared_name: str = ""
    container: str = ""
    output_types: Sequence[DType]
    output_shapes: Sequence[Shape]

    @property
    def string_handle(self) -> bytes:
        return f"iterator:{self.container}:{self.shared_name or self.node_name}".encode()

    def first_dataset(self, run: Context) -> Dataset:
        raise FailedPreconditionError.of(
            "GetNext() failed because the iterator has not been initialized. Run its `initializer` first."
        )

    def kernel(self, xp: Namespace, run: Context) -> _Position:
        position = _positions(run).setdefault(self.string_handle, _Position(self))
        _check_fits(position, self)
        return position


def _check_fits(position: _Position, user: Any) -> None:
    made = position.rule
    if user.output_types and list(user.output_types) != list(made.output_types):
        wanted, found = [[dtype.name for dtype in rule.output_types] for rule in (user, made)]
        raise invalid(f"Data type mismatch: expected {wanted}, but the iterator {made.node_name} gives {found}.")
    if not all(map(Shape.is_compatible_with, user.output_shapes, made.output_shapes)):
        raise invalid(
            f"Incompatible shapes: expected {user.output_shapes}, but the iterator {made.node_name} gives "
            f"{made.output_shapes}."
        )


@op(outputs="handle: resource", once=True, **_CONSUMES)
class Iterator(IteratorV2):
    pass


@op(outputs="handle: resource", once=True, **_CONSUMES)
class OneShotIterator(IteratorV2):
    dataset_factory: Function

    def first_dataset(self, run: Context) -> Dataset:
        return run.function(self.dataset_factory)([])[0]


@op("dataset: variant, iterator: resource", **_CONSUMES)
class MakeIterator(Op):
    def kernel(self, xp: Namespace, run: Context, dataset: Dataset, iterator: _Position) -> None:
        iterator.start(dataset, run)


@op("iterator: resource", "progress: int64", **_CONSUMES)
class IteratorProgress(Op):
    def shape_rule(self, iterator: Any) -> Shape:
        return Shape([None])

    def kernel(self, xp: Namespace, run: Context, iterator: _Position) -> Array:
        return np.array(iterator.progress(), np.int64)


@op("iterator: resource, progress: int64", static="progress", **_CONSUMES)
class ReplayIterator(Op):
    def kernel(self, xp: Namespace, run: Context, iterator: _Position, progress: list[int]) -> None:
        iterator.replay(run, *progress)


@op("resource_handle: resource", "string_handle: string", **_CONSUMES)
class IteratorToStringHandle(_Scalar):
    def kernel(self, xp: Namespace, run: Context, iterator: _Position) -> bytes:
        return iterator.rule.string_handle


@op("string_handle: string", "resource_handle: resource", static="string_handle", **_CONSUMES)
class IteratorFromStringHandleV2(_Scalar):
    output_types: Sequence[DType] = ()
    output_shapes: Sequence[Shape] = ()

    def kernel(self, xp: Namespace, run: Context, string_handle: bytes) -> _Position:
        if not isinstance(string_handle, bytes) or not string_handle.startswith(b"iterator:"):
            raise invalid(f"Could not parse string_handle {string_handle!r:.80}: it must come from `string_handle()`.")
        if (position := _positions(run).get(string_handle)) is None:
            raise NotFoundError.of(f"The handle {string_handle!r} is of no iterator in this session.")
        _check_fits(position, self)
        return position


@op("string_handle: string", "resource_handle: resource", static="string_handle", **_CONSUMES)
class IteratorFromStringHandle(IteratorFromStringHandleV2):
    pass


class _GivesElement(Op):
    output_types: Sequence[DType]
    output_shapes: Sequence[Shape]

    def shape_rule(self, *inputs: Any) -> Sequence[Shape]:
        return self.output_shapes


@op("iterator: resource", "components: *output_types", **_CONSUMES)
class IteratorGetNext(_GivesElement):
    def kernel(self, xp: Namespace, run: Context, iterator: _Position) -> Element:
        if (element := iterator.next(run)) is None:
            raise OutOfRangeError.of("End of sequence")
        return element


@op("iterator: resource", "components: *output_types", **_CONSUMES)
class IteratorGetNextSync(IteratorGetNext):
    pass


@contextlib.contextmanager
def one_pass(run: Context) -> PythonIterator[Scope]:
    """The scope of a pass that ends within this run."""
    scope = Scope(run.apart())
    outer, caller.run = caller.run, run
    try:
        yield scope
    finally:
        caller.run = outer
        scope.abandoned.set()


@op("dataset: variant", "components: *output_types", **_CONSUMES)
class DatasetToSingleElement(_GivesElement):
    def kernel(self, xp: Namespace, run: Context, dataset: Dataset) -> Element:
        with one_pass(run) as scope:
            chunk = dataset.open(scope).take_all(2)
        if len(chunk) != 1:
            raise invalid("Dataset had more than one element." if chunk else "Dataset was empty.")
        return chunk[0]


@op(
    "input_dataset: variant, initial_state: *Tstate, other_arguments: *Targuments",
    "components: *output_types",
    **_CONSUMES,
)
class ReduceDataset(_GivesElement):
    f: Function
    use_inter_op_parallelism: bool = True

    def kernel(self, xp: Namespace, run: Context, dataset: Dataset, state: list[Any], captured: list[Any]) -> Element:
        with one_pass(run) as scope:
            step = scope.bind(self.f, captured)
            for element in dataset.open(scope).each(scope):
                state = step([*state, *element])
        return state


@once_experimental
@op("input_dataset: variant", "cardinality: int64", **_CONSUMES)
class DatasetCardinality(_Scalar):
    def kernel(self, xp: Namespace, run: Context, dataset: Dataset) -> Array:
        return np.int64(min(dataset.size, np.iinfo(np.int64).max))


class _Optional:
    def __init__(self, element: Element | None) -> None:
        self.element = element


@op("iterator: resource", "optional: variant", **_CONSUMES)
class IteratorGetNextAsOptional(_Scalar):
    output_types: Sequence[DType]
    output_shapes: Sequence[Shape]

    def kernel(self, xp: Namespace, run: Context, iterator: _Position) -> _Optional:
        return _Optional(iterator.next(run))


@op("components: *Toutput_types", "optional: variant", **_CONSUMES)
class OptionalFromValue(_Scalar):
    def kernel(self, xp: Namespace, run: Context, components: list[Any]) -> _Optional:
        return _Optional(components)


@op(outputs="optional: variant", **_CONSUMES)
class OptionalNone(_Scalar):
    def kernel(self, xp: Namespace, run: Context) -> _Optional:
        return _Optional(None)


@op("optional: variant", "has_value: bool", **_CONSUMES)
class OptionalHasValue(_Scalar):
    def kernel(self, xp: Namespace, run: Context, optional: _Optional) -> Array:
        return np.bool_(optional.element is not None)


@op("optional: variant", "components: *output_types", **_CONSUMES)
class OptionalGetValue(_GivesElement):
    def kernel(self, xp: Namespace, run: Context, optional: _Optional) -> Element:
        if optional.element is None:
            raise invalid("The given optional does not have a value.")
        return optional.element
