"""`Op` and `@op`: how an op type is declared."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np

from stillflow.backends import Namespace, numpy_namespace
from stillflow.graph import dtypes, registry
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import OpError
from stillflow.graph.inference import Known, Spec, is_partial
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.graph.tensor import Tensor
from stillflow.ops.signature import Argument, attr_converters, group, parse_arguments

Declaration = TypeVar("Declaration", bound="type[Op]")

# What NumPy and PyTorch raise for a bad input. Out of a kernel, these become InvalidArgumentError.
BAD_INPUT_ERRORS = (ValueError, IndexError, TypeError, RuntimeError, ArithmeticError)


@dataclasses.dataclass(frozen=True)
class Traits:
    """The options of `@op`. Those that name inputs take their names with spaces between."""

    # Where the kernel runs. "any": it is written against `xp`, and a CPU uses NumPy. "size": likewise, but a CPU uses
    # PyTorch for large inputs. "numpy" and "torch": it may use that library directly, and always gets its arrays.
    on: Literal["any", "size", "numpy", "torch"] = "any"
    static: str = ""  # inputs that reach the kernel as Python numbers or lists: shapes, axes, permutations
    stateful: bool = False  # never folded, merged with a twin, or dropped for want of a consumer
    context: bool = False  # the kernel takes a `Context` after `xp`
    once: bool = False  # the kernel runs once, at planning, and gives a session's resource
    writes: str = ""  # variables that the kernel changes through their `Cell`
    updates: str = ""  # variables that reach the kernel as locked arrays, which it changes in place
    waits: bool = False  # may wait for another op, or end such a wait; see runtime/parking.py
    prefers: DType | None = None  # what a first input that is no tensor becomes, if it can
    may_be_empty: bool = False  # its `N*T` lists may have no tensors
    reads_rows: bool = False  # takes a few rows of its first input, so another thread's update should wait for it
    forwards: bool = False  # each output is the matching input, and no kernel is needed
    moves: bool = False  # only rearranges elements, so it also works on partly known shapes
    fresh: bool = False  # outputs are new arrays, and no reference to an input is kept
    differentiable: bool = True  # False stops gradients; True with no `grad` makes asking for one an error
    sparse_gradient: bool = False  # `grad` accepts IndexedSlices, which are otherwise made dense first


@dataclasses.dataclass(frozen=True)
class Signature:
    type: str
    inputs: list[Argument]
    outputs: list[Argument]
    allowed: dict[str, Sequence[DType]]  # a type attr that is not here takes any dtype
    declaration: Any

    @functools.cached_property
    def attrs(self) -> dict[str, Callable[[Any], Any]]:
        return attr_converters(self.declaration)

    @functools.cached_property
    def takes_lists(self) -> bool:
        return any(argument.is_list for argument in self.inputs)

    @functools.cached_property
    def returns_sequence(self) -> bool:
        return len(self.outputs) > 1 or any(argument.is_list for argument in self.outputs)


class Op:
    """Base of all declarations. There is an instance for each node, and the node's attrs are its fields.

    A declaration defines these, each with one parameter for each input (a list for a list):

    shape_rule(self, *inputs: Spec)       a `Shape`, or a flat sequence of them; ValueError if the inputs do not fit
    kernel(self, xp, *inputs)             an array, or a flat sequence of them; it never writes an input
    grad(self, node, *output_gradients)   a gradient or None for each input, flat; trailing Nones may be left out

    The native tier traces `kernel` if it is written against `xp`. Otherwise the class may define a `native_kernel`,
    with the same parameters, for the recording `xp`. There, sizes and static inputs may be symbols that act as ints.
    Likewise, a kernel for NumPy gets copies on the host in a GPU's plan, unless the class defines a `gpu_kernel`.
    """

    signature: ClassVar[Signature]
    traits: ClassVar[Traits]
    # In a GPU's plan, the kernel gets that `xp` and its inputs wherever they are. This suits one that stores them.
    takes_any_array: ClassVar[bool] = False
    reads_only_shapes: ClassVar[bool] = False

    if TYPE_CHECKING:
        # The attrs that are inferred from inputs, such as T and N.
        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, node_name: str, attrs: dict[str, Any]) -> None:
        vars(self).update(attrs)
        self.node_name = node_name

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        """Optionally, a quicker form of the kernel, with its parameters after `xp`.

        `constants` has an entry for each of them: the value that it will always have, or None.
        """
        return None

    def bind_overwriting(self, xp: Namespace, spare: list[int]) -> Callable[..., Any] | None:
        """Optionally, a form of the kernel for large inputs that may write over those at the `spare` positions."""
        return None

    def work(self, a: tuple[int, ...], b: tuple[int, ...], /) -> int:
        """For a product with `on="size"`: its cost on these shapes, counted in elements of a simple elementwise op.

        Unless a declaration overrides this, the cost is the size of the largest input.
        """
        raise NotImplementedError

    def output_dtypes(self) -> list[DType]:
        return [dtype for argument in self.signature.outputs for dtype in argument.dtypes(vars(self))]

    def group_inputs(self, flat: Sequence[Any]) -> list[Any]:
        return group(self.signature.inputs, vars(self), flat) if self.signature.takes_lists else list(flat)

    def inferred_shapes(self, inputs: list[Spec]) -> Sequence[Shape]:
        if not hasattr(self, "shape_rule"):
            if self.traits.forwards:
                return [spec.shape for spec in inputs]
            return [UNKNOWN] * len(self.output_dtypes())
        shapes = self.shape_rule(*self.group_inputs(inputs))
        return [shapes] if isinstance(shapes, Shape) else shapes or []

    def inputs_for_known_values(self, node: Operation) -> Sequence[Tensor] | None:
        """The inputs whose values settle the outputs before any run, or None if nothing does."""
        return None if self.traits.stateful or self.traits.on == "torch" else node.inputs

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        if self.traits.forwards:
            return inputs
        if self.traits.moves:
            inputs = [_with_gaps(tensor, known) for tensor, known in zip(node.inputs, inputs)]
        if any(known is None for known in inputs):
            return None
        for argument, value in zip(self.signature.inputs, self.group_inputs(inputs)):
            may_have_gaps = self.traits.moves and argument.name not in self.traits.static.split()
            if not may_have_gaps and any(map(is_partial, value if argument.is_list else [value])):
                return None
        outputs = self.fold(inputs)
        return outputs and [
            array if is_partial(array) else array.astype(tensor.dtype.numpy, copy=False)
            for array, tensor in zip(outputs, node.outputs)
        ]

    def fold(self, inputs: Sequence[Any]) -> list[np.ndarray] | None:
        """Runs the kernel on constants. None if it fails: the error belongs to the run that needs the op."""
        static = self.traits.static.split()
        arguments = [
            to_python(value) if argument.name in static else value
            for argument, value in zip(self.signature.inputs, self.group_inputs(inputs))
        ]
        try:
            with np.errstate(all="ignore"):
                results = self.kernel(numpy_namespace, *arguments)
        except (OpError, *BAD_INPUT_ERRORS):
            return None
        if not self.signature.outputs:
            return []
        return [as_array(result) for result in (results if self.signature.returns_sequence else [results])]


def to_python(value: Any) -> Any:
    return [item.tolist() for item in value] if isinstance(value, list) else value.tolist()


def as_array(value: Any) -> np.ndarray:
    """Indexing an array of strings down to one gives bare `bytes`, which must not become a NumPy string."""
    return np.array(value, object) if isinstance(value, bytes) else np.asarray(value)


def _with_gaps(tensor: Tensor, known: Known) -> Known:
    if known is None and tensor.dtype in dtypes.INDEX and tensor.static_shape.size in range(65):
        return np.full(list(tensor.static_shape), None)  # type: ignore[arg-type]
    return known


_TRAITS = frozenset(field.name for field in dataclasses.fields(Traits))


def op(inputs: str = "", outputs: str = "", *, name: str = "", **options: Any) -> Callable[[Declaration], Declaration]:
    """Declares a class as the op type of the same name.

    `inputs` and `outputs` are as `signature.py` describes. Other keywords are `Traits`, or limit a type attr to
    some dtypes, as `T=FLOATS` does.
    """
    traits = Traits(**{key: value for key, value in options.items() if key in _TRAITS})
    if traits.context or traits.waits or traits.once or traits.writes or traits.updates:
        traits = dataclasses.replace(traits, stateful=True)
    allowed = {key: value for key, value in options.items() if key not in _TRAITS}
    arguments = parse_arguments(inputs), parse_arguments(outputs)

    def declare(cls: Declaration) -> Declaration:
        cls.traits = traits
        cls.signature = Signature(name or cls.__name__, *arguments, allowed, cls)
        registry.declare(cls.signature.type, cls)
        return cls

    return declare
