"""`RNNCell`, and how a cell finds its variables in each release."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from stillflow.api.array.constants import zeros
from stillflow.api.layers.base import Layer
from stillflow.api.tracking.trackable import Trackable, TrackableReference
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import DType, Shape, Spec, Tensor, raw


class LSTMStateTuple(NamedTuple):
    c: Any
    h: Any

    @property
    def dtype(self) -> DType:
        if self.c.dtype != self.h.dtype:
            raise TypeError(f"Inconsistent internal state: {self.c.dtype} vs {self.h.dtype}")
        return self.c.dtype


def _sizes(part: Any) -> list[Any]:
    """The sizes that an integer, a shape or a tensor stands for. Those that are not constant stay tensors."""
    if not is_tensor(part):
        return list(to_shape(part))
    part = convert_to_tensor(part)
    part = part if part.dtype.base_dtype is dtypes.int32 else raw.Cast(part, DstT=dtypes.int32)
    if part.static_shape.with_rank_at_most(1).rank == 1:
        return list(raw.Unpack(part, num=part.static_shape[0]))
    return [part if part.static_shape.rank == 0 else raw.Reshape(part, [])]


def batched_shape(batch_size: Any, size: Any) -> tuple[list[Any], Shape]:
    """The shape of a batch of states or outputs, for ops to take, and what is known of it now."""
    sizes = _sizes(batch_size) + _sizes(size)
    if any(each is None for each in sizes):
        raise ValueError(f"Provided a prefix or suffix of None: {batch_size} and {size}")
    return sizes, Shape(Spec(each).value if isinstance(each, Tensor) else each for each in sizes)


def zero_state_tensors(state_size: Any, batch_size: Any, dtype: Any) -> Any:
    def batch_of_zeros(size: Any) -> Tensor:
        sizes, static = batched_shape(batch_size, size)
        state = zeros(sizes, dtype)
        state.set_shape(static)
        return state

    return nest.map_structure(batch_of_zeros, state_size)


def assert_like_rnncell(cell_name: str, cell: Any) -> None:
    def has(name: str) -> bool:
        return hasattr(type(cell), name) or hasattr(cell, name)  # The class first: its property may raise.

    faults = [f"'{name}' property is missing" for name in ("output_size", "state_size") if not has(name)]
    if not (has("zero_state") or has("get_initial_state")):
        faults.append("either 'zero_state' or 'get_initial_state' method is required")
    if not callable(cell):
        faults.append("is not callable")
    if faults:
        raise TypeError(f"The argument {cell_name!r} ({cell}) is not an RNNCell: {', '.join(faults)}.")


def had_input_size(position: int) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Lets a constructor take the `input_size` that it had before 1.2. Only old embeddings take their width from it."""

    def decorate(constructor: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(constructor)
        def construct(self: Any, *args: Any, input_size: Any = None, **kwargs: Any) -> None:
            if len(args) > position and not Change.CELLS_ARE_LAYERS:
                input_size, args = args[position], args[:position] + args[position + 1 :]
            constructor(self, *args, **kwargs)
            self._stated_input_size = input_size

        return construct

    return decorate


class RNNCell(Layer):
    """A function from an input and a state to an output and the next state.

    From 1.2 a cell is a layer. Before, it looks its variables up in the open scope at every call.
    """

    _stock_name: str | None = None  # the scope of a stock cell, and of its subclasses, in 1.0 and 1.1

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        if not Change.CELLS_ARE_LAYERS:
            with self._calling_scope(scope):
                return self.call(inputs, state)
        with variable_scope(
            get_variable_scope() if scope is None else scope, custom_getter=self._get_and_track
        ) as opened:
            return super().__call__(inputs, state, scope=None if scope is None else opened)

    def _calling_scope(self, scope: Any) -> Any:
        usual = (self._stock_name or self._base_name) if Change.LOWER_CASE_RNN_NAMES else type(self).__name__
        return variable_scope(scope or usual, reuse=self._reuse)

    def _get_and_track(self, getter: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        variable = getter(*args, **kwargs)
        self._track(variable, getattr(variable, "trainable", kwargs.get("trainable") is not False))
        return variable

    def _inner_cells(self) -> dict[str, Any]:
        """The cells in `_cell` or `_cells`, by their names in an object-based checkpoint."""
        return {}

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        """A cell also counts the weights of the cells in it as its own, but those save them."""
        own = super()._checkpoint_dependencies
        inner = [TrackableReference(*item) for item in self._inner_cells().items() if isinstance(item[1], Trackable)]
        if not inner:
            return own
        theirs = {id(weight) for _, cell in inner for weight in getattr(cell, "weights", ())}
        return inner + [each for each in own if each.name not in ("_cell", "_cells") and id(each.ref) not in theirs]

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A cell with the same settings, which has yet to take a scope."""
        twin = memo[id(self)] = object.__new__(type(self))
        for key, value in vars(self).items():
            if key not in ("built", "_scope", "_trainable_weights", "_non_trainable_weights", "_losses", "_updates"):
                memo.update({id(leaf): leaf for leaf in nest.flatten(value) if hasattr(leaf, "graph")})
                vars(twin)[key] = copy.deepcopy(value, memo)
        return twin

    @property
    def state_size(self) -> Any:
        raise NotImplementedError("Abstract method")

    @property
    def output_size(self) -> Any:
        raise NotImplementedError("Abstract method")

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with name_scope(f"{type(self).__name__.lstrip('_')}ZeroState", values=[batch_size]):
            return self._zero_state(batch_size, dtype)

    def _zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return zero_state_tensors(self.state_size, batch_size, dtype)

    def get_initial_state(self, inputs: Any = None, batch_size: Any = None, dtype: Any = None) -> Any:
        if inputs is not None:
            inputs = convert_to_tensor(inputs, name="inputs")
            if dtype is not None and inputs.dtype != dtype:
                raise ValueError(f"dtype from input tensor is different from the input param: {inputs.dtype}, {dtype}")
            if isinstance(batch_size, int) and inputs.static_shape[0] != batch_size:
                raise ValueError(f"batch size from input tensor is different from the input param: {batch_size}")
            batch_size, dtype = size_along([inputs], 0), inputs.dtype
        if batch_size is None or dtype is None:
            raise ValueError(
                f"batch_size and dtype cannot be None while constructing initial state: {batch_size}, {dtype}"
            )
        return self.zero_state(batch_size, dtype)


class LayerRNNCell(RNNCell):
    """A cell that makes its variables in `build`, with `add_variable`."""

    def __call__(self, inputs: Any, state: Any, scope: Any = None, *args: Any, **kwargs: Any) -> Any:
        return Layer.__call__(self, inputs, state, *args, scope=scope, **kwargs)


def size_along(tensors: list[Tensor], axis: int) -> Any:
    """The size that the tensors share along an axis: a number if any of them knows it, else a tensor."""
    for tensor in tensors:
        if tensor.static_shape[axis] is not None:
            return tensor.static_shape[axis]
    return raw.Shape(tensors[0])[axis]


def join_columns(tensors: list[Any]) -> Tensor:
    return convert_to_tensor(tensors[0]) if len(tensors) == 1 else raw.ConcatV2(tensors, 1)
