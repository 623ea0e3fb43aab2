"""`DropoutWrapper`."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.nn.dropout import dropout
from stillflow.api.random.sampling import random_uniform
from stillflow.api.rnn.base import LSTMStateTuple, batched_shape
from stillflow.api.rnn.wrappers import Wrapper
from stillflow.api.structures import get_traverse_shallow_structure, map_structure_up_to
from stillflow.graph import nest
from stillflow.graph.conversion import constant_value, is_tensor
from stillflow.graph.releases import Change
from stillflow.ops import Tensor, raw


def _drops_by_default(substate: Any) -> Any:
    if isinstance(substate, LSTMStateTuple) and Change.DROPOUT_SPARES_LSTM_MEMORY:
        return LSTMStateTuple(c=False, h=True)
    return not isinstance(substate, TensorArray)


def _checked(name: str, keep_prob: Any) -> Any:
    """The probability, as a float if it is constant."""
    if is_tensor(keep_prob) and not Change.RECURRENT_DROPOUT:
        return keep_prob  # Even a constant could be fed.
    known = constant_value(keep_prob)
    if known is not None and not 0 <= known <= 1:
        raise ValueError(f"Parameter {name} must be between 0 and 1: {known}")
    return keep_prob if known is None else float(known)


class DropoutWrapper(Wrapper):
    """Drops parts of a cell's inputs, outputs and state: anew at each step, or with one mask for a whole run."""

    def __init__(
        self,
        cell: Any,
        input_keep_prob: Any = 1.0,
        output_keep_prob: Any = 1.0,
        state_keep_prob: Any = 1.0,
        variational_recurrent: bool = False,
        input_size: Any = None,
        dtype: Any = None,
        seed: int | None = None,
        dropout_state_filter_visitor: Callable[[Any], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(cell, dtype=dtype, **kwargs)
        if not Change.RECURRENT_DROPOUT and (state_keep_prob is None or isinstance(state_keep_prob, int)):
            seed, state_keep_prob = state_keep_prob, 1.0
        if not (dropout_state_filter_visitor is None or callable(dropout_state_filter_visitor)):
            raise TypeError("dropout_state_filter_visitor must be callable")
        self._dropout_state_filter = dropout_state_filter_visitor or _drops_by_default
        self._input_keep_prob = _checked("input_keep_prob", input_keep_prob)
        self._output_keep_prob = _checked("output_keep_prob", output_keep_prob)
        self._state_keep_prob = _checked("state_keep_prob", state_keep_prob)
        self._seed = seed
        self._masks: dict[str, Any] = {}
        if variational_recurrent:
            if dtype is None:
                raise ValueError("When variational_recurrent=True, dtype must be provided")
            if input_size is None and self._keep_prob("input") is not None:
                raise ValueError(
                    "When variational_recurrent=True and input_keep_prob may be < 1, input_size must be provided"
                )
            for part, sizes in ("input", input_size), ("state", cell.state_size), ("output", cell.output_size):
                if self._keep_prob(part) is not None:
                    masks = [self._mask(part, *pair, dtype) for pair in enumerate(nest.flatten(sizes))]
                    self._masks[part] = nest.pack_sequence_as(sizes, masks)

    @property
    def wrapped_cell(self) -> Any:
        return self._cell

    def _keep_prob(self, part: str) -> Any:
        """None if the part is sure to be kept whole."""
        keep_prob = getattr(self, f"_{part}_keep_prob")
        return None if isinstance(keep_prob, float) and keep_prob == 1 else keep_prob

    def _seed_for(self, part: str, index: int) -> int | None:
        if self._seed is None or not Change.RECURRENT_DROPOUT:
            return self._seed
        digest = hashlib.md5(f"{self._seed}{part}_{index}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest[:4]) & 0x7FFFFFFF

    def _mask(self, part: str, index: int, size: Any, dtype: Any) -> Tensor:
        """One scaled mask for the whole batch, made here so that it is outside the loop."""
        keep_prob = self._keep_prob(part)
        noise = random_uniform(batched_shape(1, size)[0], dtype=dtype, seed=self._seed_for(part, index))
        return raw.Floor(noise + keep_prob) / keep_prob

    def _drop(self, part: str, values: Any) -> Any:
        if self._keep_prob(part) is None:
            return values
        visitor = self._dropout_state_filter if part == "state" else lambda _: True
        chosen, indices = get_traverse_shallow_structure(visitor, values), itertools.count()

        def drop(is_chosen: bool, value: Any, mask: Any) -> Any:
            seed = self._seed_for(part, next(indices))
            if not is_chosen:
                return value
            return value * mask if part in self._masks else dropout(value, self._keep_prob(part), seed=seed)

        return map_structure_up_to(chosen, drop, chosen, values, self._masks.get(part, values), check_types=False)

    def __call__(self, inputs: Any, state: Any, scope: Any = None) -> Any:
        output, state = self._call_cell(self._drop("input", inputs), state, scope)
        state = self._drop("state", state)
        return self._drop("output", output), state
