"""Ops that call a function of the program's."""

import itertools
import traceback
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes, errors
from stillflow.graph.literals import to_strings
from stillflow.graph.releases import Change
from stillflow.ops import Array, DType, Namespace, Op, Operation, invalid, op

_ERROR_CLASSES: list[tuple[Any, type[errors.OpError]]] = [
    (ValueError | TypeError, errors.InvalidArgumentError),
    (StopIteration, errors.OutOfRangeError),
    (MemoryError, errors.ResourceExhaustedError),
    (NotImplementedError, errors.UnimplementedError),
    (Exception, errors.UnknownError),
]


class Callback:
    """A function that nodes can name by its token, for as long as something keeps this object."""

    by_token: weakref.WeakValueDictionary[str, "Callback"] = weakref.WeakValueDictionary()
    _numbers = itertools.count()

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.token = f"pyfunc_{next(self._numbers)}"
        self.by_token[self.token] = self


@op("input: *Tin", "output: *Tout", stateful=True, differentiable=False, on="numpy")
class PyFunc(Op):
    token: str
    Tout: Sequence[DType]

    def __init__(self, node_name: str, attrs: dict[str, Any]) -> None:
        super().__init__(node_name, attrs)
        self._callback = Callback.by_token.get(self.token)

    def kernel(self, xp: Namespace, input: list[Array]) -> list[Array]:
        if self._callback is None:
            raise errors.UnknownError.of(f"The callback {self.token} is not found in this process")
        arguments = [value.copy() if value.ndim else value[()] for value in input]
        try:
            # The run has NumPy's warnings off, which the program's own code should not inherit.
            with np.errstate(divide="warn", over="warn", invalid="warn"):
                result = self._callback.function(*arguments)
        except Exception as error:
            kind = next(ours for theirs, ours in _ERROR_CLASSES if isinstance(error, theirs))
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            where = "".join(traceback.format_tb(error.__traceback__, limit=-1)).rstrip()
            raise kind.of(f"{type(error).__name__}: {error}\n{where}") from error
        results = [] if result is None else result if isinstance(result, list | tuple) else [result]
        if len(results) != len(self.Tout):
            raise invalid(f"{self.token} returns {len(results)} values, but expects to see {len(self.Tout)} values.")
        return [self._checked(index, value) for index, value in enumerate(results)]

    def _checked(self, index: int, value: Any) -> Array:
        try:
            array = np.array(value, order="C")
            if array.dtype.kind in "OSUT":
                array = to_strings(value)  # NumPy's own strings drop trailing zero bytes.
            found = dtypes.as_dtype(array.dtype)
        except (TypeError, ValueError) as error:
            is_new = Change.UNFIT_RESULTS_ARE_INTERNAL
            unfit = errors.InternalError if is_new else errors.UnimplementedError
            kind = unfit if isinstance(error, TypeError) else errors.InvalidArgumentError
            is_array = isinstance(value, np.ndarray) and value.dtype != object
            what = "object type" if not is_array else "numpy data type" if is_new else "numpy type"
            raise kind.of(f"Unsupported {what} in value {index} returned by {self.token}: {error}") from None
        if found is not self.Tout[index]:
            got, wanted = map(dtypes.name_in_errors, (found, self.Tout[index]))
            raise invalid(f"{index}-th value returned by {self.token} is {got}, but expects {wanted}")
        return array.astype(found.numpy, copy=False)


@op("input: *Tin", "output: *Tout", stateful=True, on="numpy")
class EagerPyFunc(PyFunc):
    """TensorFlow differentiates this one, so asking for its gradient is an error here, and not None."""


@op("input: *Tin", "output: *Tout", differentiable=False, on="numpy")
class PyFuncStateless(PyFunc):
    """Never folded: the program's code runs only in a run."""

    def inputs_for_known_values(self, node: Operation) -> None:
        return None

    def fold(self, inputs: Any) -> None:
        return None
