"""Resource variables: a handle, and reads that are snapshots."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.variables.variable import Variable
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import get_default_graph, graph_of, name_scope
from stillflow.ops import DType, Operation, Shape, Tensor, raw


class ResourceVariable(Variable):
    _is_resource = True
    _cached_value: Tensor | None = None

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        dtype: Any = None,
        variable_def: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], Any] | None = None,
        distribute_strategy: Any = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        if distribute_strategy is not None:
            raise NotInStillflowError("a variable's distribute_strategy")
        super().__init__(
            initial_value,
            trainable,
            collections,
            validate_shape,
            caching_device,
            name,
            variable_def,
            dtype,
            import_scope=import_scope,
            constraint=constraint,
            synchronization=synchronization,
            aggregation=aggregation,
            shape=shape,
        )

    def _build(self, scope: str, shape: Shape | None, validate_shape: bool, caching_device: Any) -> None:
        initial, graph = self._initial_value, get_default_graph()
        self._variable = raw.VarHandleOp(
            shape=initial.static_shape if shape is None else shape,
            dtype=initial.dtype,
            container=graph.scopes.container,
            shared_name=scope[:-1],
            name=scope,
        )
        with name_scope("IsInitialized"):
            self.is_initialized()
        with graph.device(None), graph.device(self.handle.device):
            self._initializer_op = raw.AssignVariableOp(self.handle, self._safe_initial_value, name="Assign")
        with name_scope("Read"):
            self._snapshot = self._read()
            if caching_device is not None:
                with graph.colocate_with(None, ignore_existing=True), graph.device(caching_device):
                    self._cached_value = raw.Identity(self._snapshot)

    @property
    def handle(self) -> Tensor:
        return self._variable

    _handle = handle

    @property
    def create(self) -> Operation:
        return self.initializer

    @property
    def dtype(self) -> DType:
        return self._variable.op.attrs["dtype"]

    def set_shape(self, shape: Any) -> None:
        self._snapshot.set_shape(shape)

    def __bool__(self) -> bool:
        return bool(self._snapshot)

    def _as_graph_element(self) -> Tensor:
        return self._snapshot

    def _read(self) -> Tensor:
        return raw.ReadVariableOp(self.handle, dtype=self.dtype)

    def value(self) -> Tensor:
        if self._cached_value is not None:
            return self._cached_value
        value = self._read()
        value.set_shape(self._snapshot.static_shape)
        return value

    def read_value(self) -> Tensor:
        with name_scope("Read", values=[self]):
            value = self._read()
        value.set_shape(self._snapshot.static_shape)
        return raw.Identity(value)

    def is_initialized(self, name: str | None = None) -> Tensor:
        return raw.VarIsInitializedOp(self.handle, name=name)

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        return raw.Identity(raw.ResourceGather(self.handle, indices, dtype=self.dtype, name=name or "Gather"))

    def count_up_to(self, limit: int) -> Tensor:
        return raw.ResourceCountUpTo(self.handle, limit=limit, T=self.dtype)

    def _write(
        self, op_type: str, operands: list[Any], use_locking: bool, name: str | None, read_value: bool = True
    ) -> Any:
        build = getattr(raw, f"{op_type}VariableOp" if op_type.startswith("Assign") else f"Resource{op_type}")
        with graph_of([self]).as_default():
            write = build(self.handle, *operands[:-1], convert_to_tensor(operands[-1], self.dtype), name=name)
        return _AfterWrite(self, write) if read_value else write


class _AfterWrite(ResourceVariable):
    """What a write returns: the same variable, but that reading it runs the write first."""

    def __init__(self, variable: ResourceVariable, write: Operation) -> None:
        vars(self).update(vars(variable), _cached_value=None)
        self._write_op = write
        self._snapshot = self.value()

    @property
    def op(self) -> Operation:
        return self._write_op

    @property
    def name(self) -> str:
        return self._write_op.name

    def _read(self) -> Tensor:
        with graph_of([self]).control_dependencies([self._write_op]):
            return super()._read()


def is_resource_variable(var: Any) -> bool:
    return isinstance(var, ResourceVariable)
