"""Making, reading and writing variables and placeholders, and running a graph as a function."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stillflow.api.array import constants
from stillflow.api.control_flow.ordering import group
from stillflow.api.gradients.backprop import gradients
from stillflow.api.keras import nodes, settings, state
from stillflow.api.keras.layer import count_name
from stillflow.api.placeholders import placeholder
from stillflow.api.sparse.creation import sparse_placeholder, sparse_tensor_to_dense
from stillflow.api.variables.assignments import assign, assign_add, assign_sub
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.resource import ResourceVariable
from stillflow.api.variables.variable import Variable
from stillflow.graph import conversion, dtypes, nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import is_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import control_dependencies, get_default_graph, graph_of
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor
from stillflow.runtime.feeds import AnyShape


def variable(value: Any, dtype: Any = None, name: str | None = None, constraint: Any = None) -> Any:
    made = ResourceVariable(value, dtype=dtypes.as_dtype(dtype or settings.floatx()), name=name, constraint=constraint)
    state.track_variable(made)
    return made


def constant(value: Any, dtype: Any = None, shape: Any = None, name: str | None = None) -> Tensor:
    return conversion.constant(value, dtype or settings.floatx(), shape, name or "Const")


def _variable_if_sized(value: Tensor, name: str | None) -> Any:
    return variable(value, value.dtype, name) if value.shape.is_fully_defined() else value


def zeros(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _variable_if_sized(constants.zeros(shape, dtype or settings.floatx()), name)


def ones(shape: Any, dtype: Any = None, name: str | None = None) -> Any:
    return _variable_if_sized(constants.ones(shape, dtype or settings.floatx()), name)


def eye(size: int, dtype: Any = None, name: str | None = None) -> Any:
    return variable(np.eye(size), dtype, name)


def keras_placeholder(
    shape: Any = None,
    ndim: int | None = None,
    dtype: Any = None,
    sparse: bool = False,
    name: str | None = None,
    ragged: bool = False,
) -> Any:
    if ragged:
        raise NotInStillflowError("ragged Keras inputs")
    if shape is None and ndim:
        shape = [None] * ndim
    return (sparse_placeholder if sparse else placeholder)(dtypes.as_dtype(dtype or settings.floatx()), shape, name)


def is_placeholder(x: Any) -> bool:
    x = x.values if isinstance(x, SparseTensor) else x
    return isinstance(x, Tensor) and x.op.type == "Placeholder"


def is_keras_tensor(x: Any) -> bool:
    if not isinstance(x, Tensor | Variable | SparseTensor):
        raise ValueError(f"Unexpectedly found an instance of type `{type(x)}`. Expected a symbolic tensor instance.")
    return nodes.has_history(x)


def is_sparse(tensor: Any) -> bool:
    return isinstance(tensor, SparseTensor)


def to_dense(tensor: Any) -> Any:
    return sparse_tensor_to_dense(tensor) if is_sparse(tensor) else tensor


def int_shape(x: Any) -> tuple[Any, ...] | None:
    sizes = to_shape(x.shape)
    return None if sizes.rank is None else tuple(sizes)


def ndim(x: Any) -> int | None:
    return to_shape(x.shape).rank


def dtype(x: Any) -> str:
    return x.dtype.base_dtype.name


def count_params(x: Any) -> int:
    return math.prod(x.shape.as_list())


def get_value(x: Any) -> Any:
    return batch_get_value([to_dense(x)])[0] if is_tensor(x) or is_sparse(x) else x


def batch_get_value(tensors: Sequence[Any]) -> list[Any]:
    return state.get_session(tensors).run(list(tensors)) if tensors else []


def set_value(x: Any, value: Any) -> None:
    batch_set_value([(x, value)])


def batch_set_value(tuples: Iterable[tuple[Any, Any]]) -> None:
    if pairs := list(tuples):
        writes = [x.initializer for x, _ in pairs]
        feeds = {write.inputs[1]: np.asarray(value, dtype(x)) for write, (x, value) in zip(writes, pairs)}
        if len(feeds) == len(pairs):
            state.get_session([pairs[0][0]]).run(writes, feeds)
        else:  # Variables that share an initial value cannot be given different ones in one run.
            for x, value in pairs:
                x.load(value, state.get_session([x]))


def update(x: Any, new_x: Any) -> Any:
    return assign(x, new_x)


def update_add(x: Any, increment: Any) -> Any:
    return assign_add(x, increment)


def update_sub(x: Any, decrement: Any) -> Any:
    return assign_sub(x, decrement)


def keras_gradients(loss: Any, variables: Any) -> list[Any]:
    return gradients(loss, variables, colocate_gradients_with_ops=True)


def get_uid(prefix: str = "") -> int:
    return count_name(prefix)


def reset_uids() -> None:
    state_of(get_default_graph(), "layer names", Counter).clear()


def _feedable(value: Any) -> Any:
    if not hasattr(value, "tocoo"):
        return value
    matrix = value.tocoo()
    return np.stack([matrix.row, matrix.col], 1), matrix.data, matrix.shape


class Function:
    """Computes outputs from inputs in Keras's session. An update is an op, or a pair of a variable and its value."""

    def __init__(self, inputs: Any, outputs: Any, updates: Any = None, name: str | None = None, **kwargs: Any) -> None:
        if unknown := kwargs.keys() - {"feed_dict", "fetches", "options", "run_metadata"}:
            raise ValueError(f'Invalid argument "{min(unknown)}" passed to K.function with TensorFlow backend')
        self.inputs, self.outputs, self.name = nest.flatten(inputs), nest.flatten(outputs), name
        self._structure = outputs
        self.feed_dict, self.fetches = kwargs.pop("feed_dict", None) or {}, kwargs.pop("fetches", None) or []
        self._run_options = kwargs
        self._keys = {x: AnyShape(x) for x in self.inputs if isinstance(x, Tensor)}
        with graph_of([*self.inputs, *self.outputs]).as_default(), control_dependencies(self.outputs[:1]):
            self.updates_op = group(*(assign(*each) if isinstance(each, tuple) else each for each in updates or ()))

    def __call__(self, inputs: Any) -> Any:
        session = state.get_session([self.updates_op])
        # Lists of numbers are values, not structure.
        values = (
            inputs if isinstance(inputs, list | tuple) and len(inputs) == len(self.inputs) else nest.flatten(inputs)
        )
        feeds = {
            x: _feedable(value) for x, value in zip(self.inputs, values) if value is not None and not isinstance(x, int)
        }
        if symbolic := {x: value for x, value in feeds.items() if isinstance(value, Tensor | Variable)}:
            feeds |= zip(symbolic, session.run(list(symbolic.values())))
        fetches = [*self.outputs, self.updates_op, *nest.flatten(self.fetches)]
        feeds = {self._keys.get(x, x): value for x, value in (feeds | self.feed_dict).items()}
        results = session.run(fetches, feeds, **self._run_options)
        return nest.pack_sequence_as(self._structure, results[: len(self.outputs)])
