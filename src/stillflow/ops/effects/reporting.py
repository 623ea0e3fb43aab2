"""Ops that tell the user something: failed assertions, printed values and the time."""

import itertools
import sys
import time
from typing import Any

import numpy as np

from stillflow.graph.errors import file_errors
from stillflow.ops import SCALAR, Array, Context, Namespace, Op, Operation, Shape, Spec, invalid, op
from stillflow.ops.strings.display import on_one_line

_LOG_PREFIXES = {"log(info)": "INFO: ", "log(warning)": "WARNING: ", "log(error)": "ERROR: "}


@op("condition: bool, data: *T", stateful=True, on="numpy")
class Assert(Op):
    summarize: int = 3

    def kernel(self, xp: Namespace, condition: Array, data: list[Array]) -> None:
        if condition.ndim:
            raise invalid(f"In[0] should be a scalar: {Shape(condition.shape)}")
        if not condition:
            raise invalid("assertion failed: " + " ".join(f"[{on_one_line(item, self.summarize)}]" for item in data))

    def native_kernel(self, xp: Namespace, condition: Array, data: list[Array]) -> None:
        if condition.ndim or not condition:
            raise invalid("assertion failed")


@op("input: T, data: *U", "output: T", context=True, sparse_gradient=True, on="numpy")
class Print(Op):
    message: str = ""
    first_n: int = -1
    summarize: int = 3

    def shape_rule(self, input: Spec, data: list[Spec]) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, run: Context, input: Array, data: list[Array]) -> Array:
        if self.first_n < 0 or next(run.resource(("prints", self.node_name), itertools.count)) < self.first_n:
            shown = "".join(f"[{on_one_line(item, self.summarize)}]" for item in data)
            print(self.message + shown, file=sys.stderr, flush=True)
        return input

    def grad(self, node: Operation, dy: Any) -> Any:
        return dy


@op("input: string", stateful=True, on="numpy")
class PrintV2(Op):
    output_stream: str = "stderr"
    end: str = "\n"

    def shape_rule(self, input: Spec) -> None:
        input.shape.with_rank(0)

    def kernel(self, xp: Namespace, input: Array) -> None:
        data, stream = input.item(), self.output_stream
        if stream.startswith("file://"):
            with file_errors(stream), open(stream.removeprefix("file://"), "ab") as file:
                file.write(data + self.end.encode())
        elif stream in ("stdout", "stderr", *_LOG_PREFIXES):
            text = _LOG_PREFIXES.get(stream, "") + data.decode(errors="replace")
            print(text, end=self.end, file=sys.stdout if stream == "stdout" else sys.stderr, flush=True)
        else:
            raise invalid(f"Unknown output stream: {stream}")


@op(outputs="ts: float64", stateful=True, differentiable=False, on="numpy")
class Timestamp(Op):
    def shape_rule(self) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace) -> Array:
        return np.float64(time.time())
