"""`tf.Variable`. By itself the class is a reference variable; `resource.py` has the other kind."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
from collections.abc import Callable
from typing import Any, NoReturn

from stillflow.api.control_flow.branches import cond
from stillflow.api.tracking.trackable import VARIABLE_VALUE_KEY, Trackable
from stillflow.api.variables.assignments import variable_op
from stillflow.api.variables.initial_values import SafeValues
from stillflow.api.variables.slice_info import SaveSliceInfo
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor, register_tensor_conversion_function
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.operand import Operand
from stillflow.graph.proto_functions import prepend_name_scope
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph, init_scope, name_scope, outside_functions
from stillflow.graph.stacks import session_for
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import UNKNOWN, DType, Operation, Shape, Tensor, raw


class VariableSynchronization(enum.Enum):
    AUTO, NONE, ON_WRITE, ON_READ = range(4)


class VariableAggregation(enum.Enum):
    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)
    ONLY_FIRST_TOWER = ONLY_FIRST_REPLICA  # its older name


def is_trainable(trainable: bool | None, synchronization: Any) -> bool:
    return synchronization != VariableSynchronization.ON_READ if trainable is None else trainable


class _ChoosesKind(type):
    """Makes `tf.Variable(...)` give the kind that the arguments and the open scopes ask for."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is not Variable:
            return super().__call__(*args, **kwargs)
        from stillflow.api.variables.creation import create_variable

        return create_variable(*args, **kwargs)


class Variable(Operand, Trackable, metaclass=_ChoosesKind):
    """A tensor that keeps its value between the runs of a session."""

    _is_resource = False
    _save_slice_info: Any = None
    SaveSliceInfo = SaveSliceInfo

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,  # TensorFlow does not check it either.
        import_scope: str | None = None,
        constraint: Callable[[Any], Any] | None = None,
        use_resource: bool | None = None,  # It has chosen the class by now.
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
        shape: Any = None,
    ) -> None:
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._adopt(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if collections is None:
            collections = [GraphKeys.GLOBAL_VARIABLES]
        if not isinstance(collections, list | tuple | set):
            raise ValueError(f"collections must be a list, tuple, or set. Got {collections!r}")
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self._constraint = constraint
        self._synchronization = VariableSynchronization(synchronization or 0)
        self._aggregation = VariableAggregation(aggregation or 0)
        self._trainable = is_trainable(trainable, self._synchronization)
        with outside_functions(), name_scope(name, "Variable", [initial_value]) as scope, init_scope():
            self._initial_value = _initial_tensor(initial_value, dtype, scope, self._is_resource)
            self._safe_initial_value = SafeValues.of(get_default_graph()).make_safe(self._initial_value)
            self._build(scope, None if shape is None else to_shape(shape), validate_shape, caching_device)
        self.graph.add_to_collections([*collections, *[GraphKeys.TRAINABLE_VARIABLES] * bool(self._trainable)], self)

    def _build(self, scope: str, shape: Shape | None, validate_shape: bool, caching_device: Any) -> None:
        """Adds the variable's own ops. The runtime knows them by the names `Assign` and `read`."""
        initial, graph = self._initial_value, get_default_graph()
        if validate_shape and not initial.static_shape.is_known:
            raise ValueError(f"initial_value must have a shape specified: {initial}")
        if shape is None:
            shape = initial.static_shape if validate_shape else UNKNOWN
        self._variable: Tensor = variable_op(shape, initial.dtype, scope, container=graph.scopes.container)
        with graph.colocate_with(self.op):
            assigned = raw.Assign(self._variable, self._safe_initial_value, validate_shape=validate_shape)
        self._initializer_op = assigned.op
        with graph.colocate_with(self.op) if caching_device is None else graph.device(caching_device):
            self._snapshot: Tensor = raw.Identity(self._variable, name="read")
        SafeValues.of(graph).initialized_values[self.op] = self._current_or_initial_value

    def _adopt(self, variable_def: Any, import_scope: str | None) -> None:
        """Stands for a variable whose ops are in the graph already."""
        graph = get_default_graph()

        def named(name: str) -> Any:
            return graph.as_graph_element(prepend_name_scope(name, import_scope))

        self._variable, self._snapshot = named(variable_def.variable_name), named(variable_def.snapshot_name)
        initializer = named(variable_def.initializer_name)
        self._initializer_op = initializer.op if isinstance(initializer, Tensor) else initializer
        are_tensors = isinstance(self._variable, Tensor) and isinstance(self._snapshot, Tensor)
        if not are_tensors or self._is_resource != (self._variable.op.type == "VarHandleOp"):
            raise ValueError(f"The VariableDef of {variable_def.variable_name!r} does not fit the nodes that it names")
        assigned = self._initializer_op.inputs[1:]  # Old releases do not name the initial value.
        self._safe_initial_value = assigned[0] if assigned else self._snapshot
        given = variable_def.initial_value_name
        self._initial_value = named(given) if given else self._safe_initial_value
        self._constraint, self._trainable = None, variable_def.trainable
        self._synchronization = VariableSynchronization(variable_def.synchronization)
        self._aggregation = VariableAggregation(variable_def.aggregation)
        if variable_def.HasField("save_slice_info_def"):
            part = variable_def.save_slice_info_def
            self._save_slice_info = SaveSliceInfo(save_slice_info_def=part, import_scope=import_scope)
        if not self._is_resource:
            SafeValues.of(graph).initialized_values[self.op] = self._current_or_initial_value

    @staticmethod
    def from_proto(variable_def: Any, import_scope: str | None = None) -> Variable:
        from stillflow.api.variables.resource import ResourceVariable

        kind = ResourceVariable if variable_def.is_resource else RefVariable
        return kind(variable_def=variable_def, import_scope=import_scope)

    # What it is

    @property
    def name(self) -> str:
        return self._variable.name

    @property
    def _shared_name(self) -> str:
        return self._variable.op.name

    @property
    def op(self) -> Operation:
        return self._variable.op

    @property
    def graph(self) -> Graph:
        return self._variable.graph

    @property
    def device(self) -> str:
        return self._variable.device

    @property
    def dtype(self) -> DType:
        return self._variable.dtype

    @property
    def shape(self) -> TensorShape:
        return self._snapshot.shape

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        self._variable.set_shape(shape)
        self._snapshot.set_shape(shape)

    @property
    def initializer(self) -> Operation:
        return self._initializer_op

    @property
    def initial_value(self) -> Tensor:
        return self._initial_value

    @property
    def trainable(self) -> bool:
        return self._trainable

    @property
    def constraint(self) -> Callable[[Any], Any] | None:
        return self._constraint

    @property
    def synchronization(self) -> VariableSynchronization:
        return self._synchronization

    @property
    def aggregation(self) -> VariableAggregation:
        return self._aggregation

    def _set_save_slice_info(self, save_slice_info: Any) -> None:
        self._save_slice_info = save_slice_info

    def _get_save_slice_info(self) -> Any:
        return self._save_slice_info

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {VARIABLE_VALUE_KEY: self}

    def to_proto(self, export_scope: str | None = None) -> Any:
        """A `VariableDef` with names relative to the scope, or None for a variable outside it."""
        from stillflow.formats import messages

        if export_scope and not self.name.startswith(export_scope):
            return None

        def relative(item: Tensor | Operation) -> str:
            return item.name.removeprefix(f"{export_scope.rstrip('/')}/") if export_scope else item.name

        return messages.VariableDef(
            variable_name=relative(self._variable),
            initializer_name=relative(self.initializer),
            snapshot_name=relative(self._snapshot),
            initial_value_name=relative(self._initial_value),
            save_slice_info_def=self._save_slice_info and self._save_slice_info.to_proto(export_scope),
            is_resource=self._is_resource,
            trainable=bool(self.trainable),
            synchronization=self.synchronization.value,
            aggregation=self.aggregation.value,
        )

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __iter__(self) -> NoReturn:
        raise TypeError("'Variable' object is not iterable.")

    def __deepcopy__(self, memo: Any) -> Variable:
        return self  # Like a tensor, it stands for one node of one graph.

    # Reading

    def _as_graph_element(self) -> Tensor:
        return self._variable

    def _ref(self) -> Tensor:
        """The tensor that updates take: a reference, or a resource's handle."""
        return self._variable

    ref = _ref  # Public before 0.12.

    def value(self) -> Tensor:
        return self._snapshot

    def read_value(self) -> Tensor:
        """A new read, which waits for the open control dependencies."""
        return raw.Identity(self._variable, name="read")

    def is_initialized(self, name: str | None = None) -> Tensor:
        return raw.IsVariableInitialized(self._variable, name=name)

    def initialized_value(self) -> Tensor:
        """The current value, or the initial one while there is none. In old releases, it initialises anew."""
        if Change.INITIALIZED_VALUE_ONLY_READS.may_hold:
            return self._current_or_initial_value()
        with self.graph.as_default(), init_scope(), self.graph.control_dependencies([self.initializer]):
            return self.read_value()

    def _current_or_initial_value(self) -> Tensor:
        with self.graph.as_default(), init_scope():
            return cond(self.is_initialized(), self.read_value, lambda: self._safe_initial_value)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        return raw.GatherV2(self, indices, 0, name=name)

    def gather_nd(self, indices: Any, name: str | None = None) -> Tensor:
        return raw.GatherNd(self, indices, name=name)

    def eval(self, session: Any = None) -> Any:
        return self._as_graph_element().eval(session=session)

    # Writing

    def load(self, value: Any, session: Any = None) -> None:
        """Sets the value without adding an op."""
        session = session_for(self.graph, session, "load a variable using `load()`")
        session.run(self.initializer, {self.initializer.inputs[1]: value})

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True) -> Any:
        return self._write("Assign", [value], use_locking, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignAdd", [delta], use_locking, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: str | None = None, read_value: bool = True
    ) -> Any:
        return self._write("AssignSub", [delta], use_locking, name, read_value)

    def count_up_to(self, limit: int) -> Tensor:
        return raw.CountUpTo(self._variable, limit=limit)

    def scatter_update(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterUpdate", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_add(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterAdd", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_sub(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterSub", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_mul(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterMul", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_div(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterDiv", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_min(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterMin", _rows_and_values(sparse_delta), use_locking, name)

    def scatter_max(self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None) -> Any:
        return self._write("ScatterMax", _rows_and_values(sparse_delta), use_locking, name)

    def batch_scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Any:
        from stillflow.api.gather.scatters import batch_scatter_update

        rows, values = _rows_and_values(sparse_delta)
        return batch_scatter_update(self, rows, values, use_locking, name)

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._write("ScatterNdUpdate", [indices, updates], True, name)

    def scatter_nd_add(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._write("ScatterNdAdd", [indices, updates], True, name)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: str | None = None) -> Any:
        return self._write("ScatterNdSub", [indices, updates], True, name)

    def _write(
        self, op_type: str, operands: list[Any], use_locking: bool, name: str | None, read_value: bool = True
    ) -> Any:
        """`op_type` is that for a reference variable, and the last operand holds the values."""
        updated = getattr(raw, op_type)(self._variable, *operands, use_locking=use_locking, name=name)
        return updated if read_value else updated.op


class RefVariable(Variable):
    """A reference variable, whatever the scopes say."""


@dataclasses.dataclass(frozen=True)
class _FutureOp:
    """Stands for a variable's op, which can only be made after the initial value that is colocated with it."""

    name: str
    device = ""

    def colocation_groups(self) -> list[bytes]:
        return [f"loc:@{self.name}".encode()]


def _initial_tensor(initial_value: Any, dtype: Any, scope: str, always_scoped: bool) -> Tensor:
    is_made_here = always_scoped or callable(initial_value)
    placement = get_default_graph().colocate_with(_FutureOp(scope[:-1])) if is_made_here else contextlib.nullcontext()
    with name_scope("Initializer" if is_made_here else scope), placement:
        tensor = convert_to_tensor(
            initial_value() if callable(initial_value) else initial_value, dtype, "initial_value"
        )
    if tensor.op.region is not None:
        raise ValueError(
            f"Initializer for variable {scope} is from inside a control-flow construct, such as a loop or "
            "conditional. Pass a function that makes the initial value instead."
        )
    return tensor


def _rows_and_values(sparse_delta: Any) -> list[Any]:
    if not isinstance(sparse_delta, IndexedSlices):
        raise TypeError(f"sparse_delta is not IndexedSlices: {sparse_delta}")
    return [sparse_delta.indices, sparse_delta.values]


def _to_tensor(variable: Variable, dtype: DType | None = None, name: str | None = None, as_ref: bool = False) -> Tensor:
    if dtype is not None and dtype.base_dtype is not variable.dtype.base_dtype:
        raise ValueError(
            f"Incompatible type conversion requested to type '{dtype.name}' for variable of type "
            f"'{variable.dtype.name}'"
        )
    return variable._ref() if as_ref else variable.value()


register_tensor_conversion_function(Variable, _to_tensor)
