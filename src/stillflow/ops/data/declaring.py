"""What the declarations of dataset ops share."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from stillflow.graph import registry
from stillflow.ops import SCALAR, DType, Op, Shape, invalid, op
from stillflow.ops.declaration import Declaration

# They are stateful so as never to be folded or merged: a dataset holds its cache and its seeds.
dataset_op = functools.partial(op, outputs="handle: variant", stateful=True, differentiable=False, on="numpy")


class MakesDataset(Op):
    def shape_rule(self, *inputs: Any) -> Shape:
        return SCALAR


class TypedDataset(MakesDataset):
    output_types: Sequence[DType]
    output_shapes: Sequence[Shape]


def once_experimental(declaration: Declaration) -> Declaration:
    """Also declares the op under the name that graphs of 1.13 and 1.14 have for it."""
    twin: Any = type(f"Experimental{declaration.__name__}", (declaration,), {"__module__": declaration.__module__})
    twin.signature = dataclasses.replace(declaration.signature, type=twin.__name__, declaration=twin)
    registry.declare(twin.__name__, twin)
    return declaration


def require_positive(what: str, value: int) -> None:
    if value <= 0:
        raise invalid(f"{what} must be greater than zero.")
