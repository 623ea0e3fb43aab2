"""The exponential, logarithm and square root of a matrix."""

from typing import ClassVar

import numpy as np

from stillflow.graph.dtypes import COMPLEX
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.linalg.matrices import LAPACK, adjoint, square_matrices, square_shape


class _MatrixFunction(Op):
    function: ClassVar[str]  # of scipy.linalg

    def shape_rule(self, input: Spec) -> Shape:
        batch, size = square_shape(input)
        return batch + Shape([size, size])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        import scipy.linalg

        batch = square_matrices(input).astype(np.result_type(input, np.float64))
        output = np.full(input.shape, np.nan, input.dtype)  # stays NaN where there is no result of this type
        for index in np.ndindex(input.shape[:-2]):
            if batch[index].size and np.isfinite(batch[index]).all():
                result = np.real_if_close(getattr(scipy.linalg, self.function)(batch[index]))
                if self.T.is_complex or np.isrealobj(result):
                    output[index] = result
        return output

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        """The function of [[x, dy], [0, x]] has the derivative along dy in its upper right corner."""
        x = adjoint(node.inputs[0])
        blocks = raw.ConcatV2([raw.ConcatV2([x, dy], -1), raw.ConcatV2([raw.ZerosLike(x), x], -1)], -2)
        top = raw.Split(-2, getattr(raw, node.type)(blocks), num_split=2)[0]
        return raw.Split(-1, top, num_split=2)[1]


@op("input: T", "output: T", **LAPACK)
class MatrixExponential(_MatrixFunction):
    function = "expm"


@op("input: T", "output: T", **LAPACK)
class MatrixSquareRoot(_MatrixFunction):
    function = "sqrtm"


@op("input: T", "output: T", T=COMPLEX, on="numpy")
class MatrixLogarithm(_MatrixFunction):
    function = "logm"
