"""The variables of a graph that `get_variable` made, by name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.random import initializers
from stillflow.api.variables.creation import create_variable
from stillflow.api.variables.open_scopes import VariableScope
from stillflow.api.variables.partitioned import PartitionedVariable, partitions_by, slices_of
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.slice_info import PartitionInfo, SaveSliceInfo
from stillflow.api.variables.variable import Variable, VariableAggregation, VariableSynchronization, is_trainable
from stillflow.graph import dtypes, origin
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import add_to_collection, colocate_with, get_default_graph, init_scope, name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType, Tensor, raw

_FROM_SCOPE = (
    "dtype initializer regularizer reuse caching_device partitioner use_resource custom_getter constraint".split()  # noqa: SIM905
)


class VariableStore:
    def __init__(self) -> None:
        self._vars: dict[str, Any] = {}  # Programs reach for it by this name.
        self._partitioned_vars: dict[str, PartitionedVariable] = {}

    def get_in_scope(self, scope: VariableScope, name: str, *args: Any, **kwargs: Any) -> Any:
        """Fills in the scope's defaults, and lets its custom getter have the last word."""
        custom_getter = kwargs.pop("custom_getter", None)
        bound = _GET.bind(self, scope.full_name(name), *args, **kwargs)
        bound.apply_defaults()
        options = {**bound.arguments, "custom_getter": custom_getter}
        del options["self"]
        with name_scope(None):
            _check_initial_dtype(options["initializer"], options["dtype"])
            options.update((key, getattr(scope, key)) for key in _FROM_SCOPE if options[key] is None)
            options["dtype"] = getattr(options["dtype"], "base_dtype", options["dtype"])
            options["trainable"] = is_trainable(options["trainable"], options["synchronization"])
            if (custom_getter := options.pop("custom_getter")) is None:
                return self.get(**options)
            if not callable(custom_getter):
                raise ValueError(f"Passed a custom_getter which is not callable: {custom_getter}")
            if options["constraint"] is None and "constraint" not in inspect.signature(custom_getter).parameters:
                del options["constraint"]
            return custom_getter(getter=self.get, **options)

    def get(
        self,
        name: str,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        constraint: Any = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
    ) -> Any:
        """The getter that custom getters are given. It takes the full name."""
        dtype = dtypes.as_dtype(dtype or dtypes.float32).base_dtype
        if TensorShape(shape).rank != 0 and (partitioner is not None or (reuse and name in self._partitioned_vars)):
            return VariableStore._get_partitioned(**locals())
        if f"{name}/part_0" in self._vars and name in self._partitioned_vars:
            raise ValueError(
                f"No partitioner was provided, but a partitioned version of the variable was found: {name}/part_0."
            )
        from_value = initializer is not None and not callable(initializer)
        if from_value and shape is not None:
            raise ValueError("If initializer is a constant, do not specify shape.")
        shape = TensorShape(shape)
        if name in self._vars:
            return _shared(self._vars[name], name, shape, dtype, reuse)
        if reuse is True:
            raise ValueError(
                f"Variable {name} does not exist, or was not created with tf.get_variable(). "
                "Did you mean to set reuse=tf.AUTO_REUSE in VarScope?"
            )
        variable = self._vars[name] = create_variable(
            initializer if from_value else _initial_function(name, initializer, shape, dtype),
            trainable,
            collections,
            validate_shape,
            caching_device,
            name,
            dtype=dtype if shape.is_fully_defined() else None,
            constraint=constraint,
            use_resource=use_resource,
            synchronization=synchronization,
            aggregation=aggregation,
        )
        if regularizer:
            with init_scope(), colocate_with(variable), name_scope(f"{name}/Regularizer/"):
                loss = regularizer(variable)
            if loss is not None:
                add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
        return variable

    get_variable = get

    def _get_partitioned(
        self, name: str, shape: Any, dtype: DType, initializer: Any, partitioner: Any, reuse: Any, **options: Any
    ) -> PartitionedVariable:
        name = name.removesuffix("/")  # An empty name means the scope's own.
        if name in self._vars:
            raise ValueError(
                f"A partitioner was provided, but an unpartitioned version of the variable was found: {name}."
            )
        shape = TensorShape(shape)
        if initializer is not None and not callable(initializer):
            initializer = convert_to_tensor(initializer, None if hasattr(initializer, "dtype") else dtype)
            shape, dtype = shape.merge_with(initializer.shape), initializer.dtype.base_dtype
        known = self._partitioned_vars.get(name)
        if known is not None:
            return _shared_in_parts(known, shape, dtype, partitioner, reuse)
        if reuse is True:
            raise ValueError(f"PartitionedVariable {name} does not exist, or was not created with tf.get_variable().")
        if not shape.is_fully_defined():
            raise ValueError(f"Shape of a new partitioned variable ({name}) must be fully defined, but was {shape}.")
        partitions, parts = partitions_by(partitioner, shape, dtype), []
        for index, info in enumerate(slices_of(name, shape.as_list(), partitions)):
            start = functools.partial(_initial_part, initializer, info)
            part = self.get(f"{name}/part_{index}", info.var_shape, dtype, start, reuse=reuse, **options)
            part._set_save_slice_info(info)
            parts.append(part)
        known = self._partitioned_vars[name] = PartitionedVariable(name, shape.as_list(), dtype, parts, partitions)
        return known


_GET = inspect.signature(VariableStore.get)


def default_store() -> VariableStore:
    return state_of(get_default_graph(), "__variable_store", VariableStore)


def _check_initial_dtype(initializer: Any, dtype: Any) -> None:
    if dtype is not None and initializer is not None and not callable(initializer):
        found = convert_to_tensor(initializer).dtype.base_dtype
        if found is not dtypes.as_dtype(dtype).base_dtype:
            raise ValueError(f"Initializer type '{found}' and explicit dtype '{dtype}' don't match.")


def _shared(variable: Variable, name: str, shape: TensorShape, dtype: DType, reuse: Any) -> Variable:
    if reuse is False:
        raise ValueError(
            f"Variable {name} already exists, disallowed. Did you mean to set reuse=True or reuse=tf.AUTO_REUSE in "
            f"VarScope? Originally defined at:\n{origin.describe(variable.op.origin)}"
        )
    if not shape.is_compatible_with(variable.shape):
        raise ValueError(
            f"Trying to share variable {name}, but specified shape {shape} and found shape {variable.shape}."
        )
    if dtype is not variable.dtype.base_dtype:
        raise ValueError(
            f"Trying to share variable {name}, but specified dtype {dtype.name} and found dtype {variable.dtype.name}."
        )
    return variable


def _shared_in_parts(
    variable: PartitionedVariable, shape: TensorShape, dtype: DType, partitioner: Any, reuse: Any
) -> PartitionedVariable:
    if not reuse:
        raise ValueError(f"Partitioned variable with name {variable.name} already exists. Did you mean to set reuse?")
    trying = f"Trying to reuse partitioned variable {variable.name}, but specified"
    if not shape.is_compatible_with(variable.shape):
        raise ValueError(f"{trying} shape {shape} and found shape {variable.shape}.")
    if dtype is not variable.dtype:
        raise ValueError(f"{trying} dtype {dtype.name} and found dtype {variable.dtype.name}.")
    found = variable._get_partitions()
    if partitioner is not None and (wanted := partitions_by(partitioner, variable.shape, dtype)) != found:
        raise ValueError(f"{trying} partitions {wanted} and found partitions {found}.")
    return variable


def _initial_part(initializer: Any, info: SaveSliceInfo, shape: list[int], dtype: DType) -> Any:
    if isinstance(initializer, Tensor):
        return raw.Slice(initializer, info.var_offset, shape)
    where = PartitionInfo(info.full_shape, info.var_offset)
    return _initial_function(info.full_name, initializer, TensorShape(shape), dtype, where)()


def _initial_function(
    name: str, initializer: Any, shape: TensorShape, dtype: DType, where: PartitionInfo | None = None
) -> Callable[[], Any]:
    if initializer is None:
        initializer = _default_initializer(name, dtype)
    if isinstance(initializer, type):
        initializer = initializer()
    signature = inspect.signature(initializer)
    if shape.is_fully_defined():
        extra = {"partition_info": where} if "partition_info" in signature.parameters else {}
        return functools.partial(initializer, shape.as_list(), dtype=dtype, **extra)
    try:
        signature.bind()
    except TypeError:
        raise ValueError(f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}.") from None
    return initializer


def _default_initializer(name: str, dtype: DType) -> Any:
    if dtype.is_floating:
        return initializers.GlorotUniform() if Change.GLOROT_BY_DEFAULT else initializers.UniformUnitScaling()
    if dtype.is_integer or dtype.is_bool or dtype is dtypes.string:
        return initializers.Zeros()
    raise ValueError(f"An initializer for variable {name} of {dtype.name} is required")
