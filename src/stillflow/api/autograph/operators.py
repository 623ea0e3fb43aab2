"""What converted code calls. Each does as Python does, unless it is given a tensor."""

import numbers
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from stillflow.api.autograph.conversion import converted
from stillflow.api.autograph.places import UNSET, Attribute, Item, Name, Place
from stillflow.api.control_flow.branches import cond, merge
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.data.dataset import Dataset
from stillflow.api.data.iterators import Iterator, get_next_as_optional
from stillflow.graph import nest
from stillflow.graph.composites import Composite
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.operand import Operand
from stillflow.graph.scopes import control_dependencies, get_default_graph
from stillflow.ops import raw

__all__ = ["Attribute", "Item", "Name", "and_", "choose", "converted", "for_", "if_", "not_", "or_", "while_"]

Block = Callable[[], Any]
Places = Callable[[], list[Place]]


def and_(first: Any, second: Block) -> Any:
    return cond(first, second, lambda: first) if isinstance(first, Operand) else first and second()


def or_(first: Any, second: Block) -> Any:
    return cond(first, lambda: first, second) if isinstance(first, Operand) else first or second()


def not_(value: Any) -> Any:
    return raw.LogicalNot(value) if isinstance(value, Operand) else not value


def choose(test: Any, then: Block, otherwise: Block) -> Any:
    if isinstance(test, Operand):
        return cond(test, then, otherwise, strict=True)
    return then() if test else otherwise()


def returned(result: Block) -> Any:
    try:
        return result()
    except NameError:
        raise ValueError(
            "A function that returns under a test of a tensor must return the same types on every path."
        ) from None


def if_(test: Any, then: Block, otherwise: Block, list_places: Places) -> None:
    """What the two sides do not leave with values of one type is unset afterwards, so that a use of it fails."""
    if not isinstance(test, Operand):
        (then if test else otherwise)()
        return
    places, graph = list_places(), get_default_graph()
    before = [place.get() for place in places]
    branches, outcomes = [], []

    def side(block: Block) -> Any:
        for place, value in zip(places, before):
            place.set(value)
        block()
        branches.append(graph.scopes.region)
        outcomes.append([place.get() for place in places])
        return True

    cond(test, lambda: side(then), lambda: side(otherwise))
    for place, *values in zip(places, *outcomes):
        try:
            place.set(nest.map_structure(lambda *leaves: _merged(leaves, branches), *values))
        except (TypeError, ValueError):
            place.set(UNSET)


def _merged(leaves: tuple[Any, ...], branches: list[Any]) -> Any:
    if leaves[0] is leaves[1] or (type(leaves[0]) is type(leaves[1]) in (int, float, str) and leaves[0] == leaves[1]):
        return leaves[0]
    tensors: list[Any] = [leaf for leaf in leaves if isinstance(leaf, Operand)]
    dtype = tensors[0].dtype if tensors else None
    inside = []
    for leaf, branch in zip(leaves, branches):
        with get_default_graph().in_region(branch):
            value = leaf if isinstance(leaf, Composite) else convert_to_tensor(leaf, dtype)
            inside.append(nest.map_structure(lambda x: raw.Identity(x), value, expand_composites=True))
    return merge(inside)[0]


def while_(test: Block, turn: Block, list_places: Places) -> None:
    while not isinstance(proceed := test(), Operand):
        if not proceed:
            return
        turn()

    def turn_and_test(_: Any) -> tuple[Any, Any]:
        turn()
        return test(), ()

    _loop(proceed, (), turn_and_test, list_places())


def for_(items: Any, has_stopped: Block, turn: Callable[[Any], None], list_places: Places) -> None:
    if isinstance(items, Operand):
        _over_rows(convert_to_tensor(items), has_stopped, turn, list_places())
    elif isinstance(items, Dataset):
        _over_elements(items, has_stopped, turn, list_places())
    else:
        for item in items:
            if_(has_stopped(), lambda: None, lambda item=item: turn(item), list_places)  # type: ignore[misc]
            if has_stopped() is True:
                return
            if isinstance(has_stopped(), Operand) and not isinstance(items, Sized | enumerate | zip):
                raise TypeError(f"A test of a tensor cannot end a loop over {items!r}, which may be endless.")


def _over_rows(rows: Any, has_stopped: Block, turn: Callable[[Any], None], places: list[Place]) -> None:
    count = raw.Shape(rows)[0]

    def step(index: Any) -> tuple[Any, Any]:
        turn(rows[index])
        return raw.LogicalAnd(index + 1 < count, not_(has_stopped())), index + 1

    _loop(count > 0, constant(0), step, places)


def _over_elements(dataset: Any, has_stopped: Block, turn: Callable[[Any], None], places: list[Place]) -> None:
    iterator = Iterator.from_structure(dataset.output_types, dataset.output_shapes, None, dataset.output_classes)
    with control_dependencies([iterator.make_initializer(dataset)]):
        started = constant(True)

    def step(_: Any) -> tuple[Any, Any]:
        element = get_next_as_optional(iterator)
        if_(element.has_value(), lambda: turn(element.get_value()), lambda: None, lambda: places)
        return raw.LogicalAnd(element.has_value(), not_(has_stopped())), ()

    _loop(started, (), step, places)


def _is_carried(value: Any) -> bool:
    kinds = Operand | Composite | numbers.Number | np.ndarray | np.generic | str | bytes
    return all(isinstance(leaf, kinds) for leaf in nest.flatten(value))


def _loop(proceed: Any, position: Any, step: Callable[[Any], tuple[Any, Any]], places: list[Place]) -> None:
    """`step` takes a position, runs one turn, and gives whether to go on and the next position."""
    before = {place: UNSET if place.is_scratch else place.get() for place in places}
    carried = [place for place, value in before.items() if _is_carried(value)]

    def body(_: Any, position: Any, values: list[Any]) -> list[Any]:
        for place, value in (before | dict(zip(carried, values))).items():
            place.set(value)
        proceed, position = step(position)
        for place, value in before.items():
            if place.get() is UNSET if place in carried else value is not UNSET and place.get() is not value:
                what = "return" if place.label == "_result" else f"change {place.label!r} from {value!r} like this"
                raise TypeError(
                    f"A loop on a tensor cannot {what}: each turn must start with values of the same types."
                )
        return [proceed, position, [place.get() for place in carried]]

    firsts = [proceed, position, [before[place] for place in carried]]
    lasts = while_loop(lambda proceed, *_: proceed, body, firsts, return_same_structure=True)[2]
    for place, value in (before | dict(zip(carried, lasts))).items():
        place.set(value)
