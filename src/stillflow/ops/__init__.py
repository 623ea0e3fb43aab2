"""One declaration for each op type: its attrs, shape rule, kernel and gradient. See docs/architecture.md.

This module gathers the names that declarations use.
"""

from stillflow.backends import Array, Namespace
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import invalid
from stillflow.graph.inference import Spec
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import SCALAR, UNKNOWN, Shape
from stillflow.graph.tensor import Tensor
from stillflow.ops.builder import raw
from stillflow.ops.context import Cell, Context
from stillflow.ops.declaration import Op, op

__all__ = [
    "SCALAR",
    "UNKNOWN",
    "Array",
    "Cell",
    "Context",
    "DType",
    "Namespace",
    "Op",
    "Operation",
    "Shape",
    "Spec",
    "Tensor",
    "invalid",
    "op",
    "raw",
]
