"""Cells made of other cells."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.keras.ownership import Assignable
from stillflow.api.random.initializers import RandomUniform
from stillflow.api.rnn.base import RNNCell, assert_like_rnncell, join_columns
from stillflow.api.rnn.cells import tuple_state
from stillflow.api.rnn.embedding_sizes import embedding_size_from_cell
from stillflow.api.rnn.linear import linear
from stillflow.api.rnn.names import name_of
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import nest
from stillflow.graph.releases import Change
from stillflow.graph.scopes import device
from stillflow.ops import raw


class MultiRNNCell(RNNCell):
    """Feeds each cell's output to the next."""

    _stock_name = "multi_rnn_cell"
    input_size = Assignable(lambda self: self._cells[0].input_size)

    def __init__(self, cells: Sequence[Any], state_is_tuple: bool | None = None) -> None:
        super().__init__()
        if not cells:
            raise ValueError("Must specify at least one cell for MultiRNNCell.")
        if not nest.is_sequence(cells):
            raise TypeError(f"cells must be a list or tuple, but saw: {cells}.")
        if len(set(map(id, cells))) < len(cells):  # The layers then share their weights, or do not.
            Change.CELLS_ARE_LAYERS.warn_if_guessed()
        self._cells, self._state_is_tuple = cells, tuple_state(state_is_tuple)
        if not self._state_is_tuple and any(nest.is_sequence(cell.state_size) for cell in cells):
            sizes = [cell.state_size for cell in cells]
            raise ValueError(f"Some cells return tuples of states, but the flag state_is_tuple is not set: {sizes}")

    def _inner_cells(self) -> dict[str, Any]:
        return {f"cell-{index}": cell for index, cell in enumerate(self._cells)}

    @property
    def state_size(self) -> Any:
        sizes = tuple(cell.state_size for cell in self._cells)
        return sizes if self._state_is_tuple else sum(sizes)

    @property
    def output_size(self) -> Any:
        return self._cells[-1].output_size

    def _zero_state(self, batch_size: Any, dtype: Any) -> Any:
        if self._state_is_tuple:
            return tuple(cell.zero_state(batch_size, dtype) for cell in self._cells)
        return super()._zero_state(batch_size, dtype)

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        if not self._state_is_tuple:
            state = raw.SplitV(state, [int(cell.state_size) for cell in self._cells], 1, num_split=len(self._cells))
        elif not nest.is_sequence(state):
            raise ValueError(f"Expected state to be a tuple of length {len(self._cells)}, but received: {state}")
        states = []
        for index, cell in enumerate(self._cells):
            with variable_scope(f"{name_of('layer of a cell')}{index}"):
                inputs, next_state = cell(inputs, state[index])
            states.append(next_state)
        return inputs, tuple(states) if self._state_is_tuple else join_columns(states)


class Wrapper(RNNCell):
    """A cell with the state and sizes of the one that it holds."""

    input_size = Assignable(lambda self: self._cell.input_size)

    def __init__(self, cell: Any, **kwargs: Any) -> None:
        assert_like_rnncell("cell", cell)
        super().__init__(**kwargs)
        self._cell = cell

    def _inner_cells(self) -> dict[str, Any]:
        return {"cell": self._cell}

    @property
    def cell(self) -> Any:
        return self._cell

    @cell.setter
    def cell(self, cell: Any) -> None:
        self._cell = cell

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def _zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def _call_cell(self, inputs: Any, state: Any, scope: Any) -> Any:
        return self._cell(inputs, state) if scope is None else self._cell(inputs, state, scope=scope)


class ResidualWrapper(Wrapper):
    def __init__(self, cell: Any, residual_fn: Callable[[Any, Any], Any] | None = None, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._residual_fn = residual_fn

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        outputs, state = self._call_cell(inputs, state, scope)
        if self._residual_fn is not None:
            return self._residual_fn(inputs, outputs), state
        nest.map_structure(lambda x, y: x.shape.assert_is_compatible_with(y.shape), inputs, outputs)
        return nest.map_structure(operator.add, inputs, outputs), state


class DeviceWrapper(Wrapper):
    def __init__(self, cell: Any, device: Any, **kwargs: Any) -> None:
        super().__init__(cell, **kwargs)
        self._device = device

    def _zero_state(self, batch_size: Any, dtype: Any) -> Any:
        with device(self._device):
            return super()._zero_state(batch_size, dtype)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        with device(self._device):
            return self._call_cell(inputs, state, scope)


class _WeightedWrapper(Wrapper):
    """A wrapper with variables of its own. Before 1.2, the cell that it holds stays outside its scope."""

    def _around(self, inputs: Any, state: Any, own_scope: Any) -> tuple[Any, Any]:
        raise NotImplementedError

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        if Change.CELLS_ARE_LAYERS:
            return super().__call__(inputs, state, scope)
        return self._around(inputs, state, self._calling_scope(scope))

    def call(self, inputs: Any, state: Any) -> tuple[Any, Any]:
        return self._around(inputs, state, nullcontext())


class EmbeddingWrapper(_WeightedWrapper):
    _stock_name = "embedding_wrapper"
    input_size = Assignable(lambda self: 1)

    @embedding_size_from_cell
    def __init__(
        self, cell: Any, embedding_classes: int, embedding_size: int, initializer: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        if embedding_classes <= 0 or embedding_size <= 0:
            raise ValueError(
                f"Both embedding_classes and embedding_size must be > 0: {embedding_classes}, {embedding_size}."
            )
        self._embedding_classes, self._embedding_size, self._initializer = (
            embedding_classes,
            embedding_size,
            initializer,
        )

    def _around(self, inputs: Any, state: Any, own_scope: Any) -> tuple[Any, Any]:
        with own_scope:
            unit_variance = RandomUniform(-math.sqrt(3), math.sqrt(3))
            table = get_variable(
                "embedding",
                [self._embedding_classes, self._embedding_size],
                nest.flatten(state)[0].dtype,
                self._initializer or get_variable_scope().initializer or unit_variance,
            )
            embedded = embedding_lookup(table, raw.Reshape(inputs, [-1]))
        return self._cell(embedded, state)


class InputProjectionWrapper(_WeightedWrapper):
    _stock_name = "input_projection_wrapper"

    def __init__(
        self, cell: Any, num_proj: int, activation: Any = None, input_size: Any = None, reuse: Any = None
    ) -> None:
        super().__init__(cell, _reuse=reuse)
        # Before 1.2, the unused `input_size` came third.
        self._num_proj, self._activation = (
            num_proj,
            activation if Change.CELLS_ARE_LAYERS or callable(activation) else None,
        )

    def _around(self, inputs: Any, state: Any, own_scope: Any) -> tuple[Any, Any]:
        with own_scope:
            projected = linear(inputs, self._num_proj, True)
        return self._cell(self._activation(projected) if self._activation else projected, state)


class OutputProjectionWrapper(_WeightedWrapper):
    _stock_name = "output_projection_wrapper"

    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None) -> None:
        if isinstance(activation, bool):  # In 1.1, `reuse` came third.
            activation, reuse = None, activation
        super().__init__(cell, _reuse=reuse)
        if output_size < 1:
            raise ValueError(f"Parameter output_size must be > 0: {output_size}.")
        self._output_size, self._activation = output_size, activation

    @property
    def output_size(self) -> Any:
        return self._output_size

    def _around(self, inputs: Any, state: Any, own_scope: Any) -> tuple[Any, Any]:
        output, state = self._cell(inputs, state)
        with own_scope:
            projected = linear(output, self._output_size, True)
        return self._activation(projected) if self._activation else projected, state
