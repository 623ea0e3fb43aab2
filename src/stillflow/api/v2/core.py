"""The names at the top of `tf.compat.v2` and in its `math` that differ from version 1's."""

import functools
from typing import Any

from stillflow.api.array import blocks, constants, growing, reordering, shapes
from stillflow.api.control_flow import branches, loops, ordering
from stillflow.api.gather import gathers, sorting
from stillflow.api.gradients import backprop, custom
from stillflow.api.linalg import norms
from stillflow.api.math import reductions
from stillflow.api.random import sampling
from stillflow.api.v2.signatures import resigned
from stillflow.api.variables import variable
from stillflow.api.variables.creation import create_variable
from stillflow.api.variables.resource import ResourceVariable
from stillflow.graph import conversion, scopes
from stillflow.ops import indexing

_reduction = functools.partial(resigned, parameters="input_tensor | axis keepdims name", keepdims=False)

reduce_all = _reduction(reductions.reduce_all)
reduce_any = _reduction(reductions.reduce_any)
reduce_logsumexp = _reduction(reductions.reduce_logsumexp)
reduce_max = _reduction(reductions.reduce_max)
reduce_mean = _reduction(reductions.reduce_mean)
reduce_min = _reduction(reductions.reduce_min)
reduce_prod = _reduction(reductions.reduce_prod)
reduce_sum = _reduction(reductions.reduce_sum)
argmax = resigned(reductions.argmax, "input | axis output_type name")
argmin = resigned(reductions.argmin, "input | axis output_type name")
count_nonzero = resigned(reductions.count_nonzero, "input | axis keepdims dtype name")
norm = resigned(norms.norm, "tensor | ord axis keepdims name")
in_top_k = resigned(sorting.in_top_k, "targets predictions k | name")
poisson = resigned(sampling.random_poisson, "shape lam | dtype seed name")

constant = resigned(conversion.constant, "value | dtype shape name")
convert_to_tensor = resigned(conversion.convert_to_tensor, "value | dtype dtype_hint name")
ones_like = resigned(constants.ones_like, "input=tensor | dtype name")
zeros_like = resigned(constants.zeros_like, "input=tensor | dtype name")
shape = resigned(shapes.shape, "input | out_type name")
size = resigned(shapes.size, "input | out_type name")
transpose = resigned(shapes.transpose, "a | perm conjugate name")
pad = resigned(growing.pad, "tensor paddings | mode constant_values name")
boolean_mask = resigned(indexing.boolean_mask, "tensor mask | axis name")
gather = resigned(gathers.gather, "params indices | validate_indices axis batch_dims name")
gather_nd = resigned(gathers.gather_nd, "params indices | batch_dims name")
reverse_sequence = resigned(reordering.reverse_sequence, "input seq_lengths | seq_axis batch_axis name")
space_to_depth = resigned(blocks.space_to_depth, "input block_size | data_format name")
depth_to_space = resigned(blocks.depth_to_space, "input block_size | data_format name")

cond = resigned(branches.cond, "pred | true_fn false_fn name", strict=True)
while_loop = resigned(
    loops.while_loop,
    "cond body loop_vars | shape_invariants parallel_iterations back_prop swap_memory maximum_iterations name",
    return_same_structure=True,
)
tuple_of = resigned(ordering.tuple, "tensors | control_inputs name")
gradients = resigned(
    backprop.gradients,
    "ys xs | grad_ys name gate_gradients aggregation_method stop_gradients unconnected_gradients",
    colocate_gradients_with_ops=True,
)
hessians = resigned(custom.hessians, "ys xs | gate_gradients aggregation_method name")


class name_scope(scopes.name_scope):
    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError("name for name_scope must be a string.")
        super().__init__(name)


def _create(
    initial_value: Any = None, trainable: bool | None = None, validate_shape: bool = True, *others: Any, **kwargs: Any
) -> Any:
    """Version 1 has `collections` in third place."""
    order = "caching_device name variable_def dtype import_scope constraint synchronization aggregation shape"
    named = dict(zip(order.split(), others))
    return create_variable(initial_value, trainable, None, validate_shape, use_resource=True, **named, **kwargs)


class _AnyVariable(type(ResourceVariable)):  # type: ignore[misc]
    """In TensorFlow, this class is the base of all variables, and calling it makes a resource variable."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return _create(*args, **kwargs) if cls is Variable else super().__call__(*args, **kwargs)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, variable.Variable) if cls is Variable else super().__instancecheck__(instance)


class Variable(ResourceVariable, metaclass=_AnyVariable):
    """`tf.compat.v2.Variable`."""
