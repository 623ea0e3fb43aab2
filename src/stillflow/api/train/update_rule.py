"""How an optimizer changes one variable: by the op of `ops/training` that it names, or by methods of its own.

This is a base of `Optimizer` and not a subclass, because GPflow wants `Optimizer` to be each stock one's direct base.
"""

from __future__ import annotations

from typing import Any, ClassVar

from stillflow.api.train.optimizer_state import OptimizerState
from stillflow.api.variables.resource import is_resource_variable
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert, convert_to_tensor
from stillflow.ops import Tensor, raw


def in_dtype_of(value: Any, like: Any) -> Tensor:
    value, dtype = convert_to_tensor(value), like.dtype.base_dtype
    return value if value.dtype.base_dtype is dtype else raw.Cast(value, DstT=dtype)


class UpdateRule(OptimizerState):
    _formula = ""  # what follows `Apply` in the op's type
    # For each scalar input of the op, the attribute that holds it, less the underscore. Programs read these
    # attributes, and the tensors that `_prepare` makes of them under the same name with a suffix.
    _op_settings: dict[str, str] = {}
    _tensor_suffix: ClassVar[str] = "_tensor"

    def _slot_fills(self) -> dict[str, float]:
        """The slots in the order of the op's inputs, each with its first value."""
        return {}

    def _other_arguments(self, var: Any) -> dict[str, Any]:
        return {}

    def _create_slots(self, var_list: list[Any]) -> None:
        """Makes the optimizer's variables, outside any loop or branch."""
        for var in var_list:
            for slot_name, fill in self._slot_fills().items():
                self._filled_slot(var, fill, slot_name, self._name)

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _prepare(self) -> None:
        """Makes the tensors that all the updates share."""
        for setting in self._op_settings.values():
            value = self._call_if_callable(getattr(self, f"_{setting}"))
            tensor = convert_to_tensor(value, name="learning_rate" if setting == "lr" else setting)
            setattr(self, f"_{setting}{self._tensor_suffix}", tensor)

    def _scalars(self, var: Any) -> dict[str, Tensor]:
        return {
            argument: in_dtype_of(getattr(self, f"_{setting}{self._tensor_suffix}"), var)
            for argument, setting in self._op_settings.items()
        }

    def _apply_op(self, form: str, var: Any, **gradient: Tensor) -> Any:
        if not self._formula:
            method = f"{'_resource' * is_resource_variable(var)}_apply_{'dense' if form == 'Apply' else 'sparse'}"
            raise NotImplementedError(f"{type(self).__name__} does not define {method}")
        build = getattr(raw, f"{'Resource' * is_resource_variable(var)}{form}{self._formula}")
        variables = [var, *(self.get_slot(var, slot_name) for slot_name in self._slot_fills())]
        return build(
            *[convert(variable, as_ref=True) for variable in variables],
            **gradient,
            **self._scalars(var),
            **self._other_arguments(var),
            use_locking=self._use_locking,
        )

    def _apply_op_to_all(self, grad: Tensor, var: Any) -> Any:
        return self._apply_op("Apply", var, **{"delta" if self._formula.endswith("GradientDescent") else "grad": grad})

    def _apply_op_to_rows(self, grad: Tensor, var: Any, indices: Tensor) -> Any:
        return self._apply_op("SparseApply", var, grad=grad, indices=indices)

    # None of these four calls another, since a subclass may replace any of them.

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        return self._apply_op_to_all(grad, var)

    def _resource_apply_dense(self, grad: Tensor, handle: Any) -> Any:
        return self._apply_op_to_all(grad, handle)

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        return self._apply_op_to_rows(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        return self._apply_op_to_rows(grad, handle, indices)
