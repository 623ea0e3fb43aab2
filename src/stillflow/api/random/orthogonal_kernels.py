"""Convolution kernels that keep the length of their input, after Xiao et al. (2018)."""

from typing import Any, ClassVar

import numpy as np

from stillflow.api.array.constants import eye
from stillflow.api.array.growing import pad
from stillflow.api.linalg.products import matmul
from stillflow.api.random.initializers import Initializer
from stillflow.api.random.sampling import random_normal
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw


class ConvolutionDeltaOrthogonal(Initializer):
    """An orthogonal matrix at the centre of the window, and zeros around it."""

    ranks: ClassVar[tuple[int, ...]] = (3, 4, 5)

    def __init__(self, gain: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.gain, self.seed, self.dtype = gain, seed, dtypes.as_dtype(dtype)

    def get_config(self) -> dict[str, Any]:
        return {"gain": self.gain, "seed": self.seed, "dtype": self.dtype.name}

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        *window, inputs, outputs = map(int, shape)
        if len(shape) not in self.ranks:
            raise ValueError(f"The tensor to initialize must have a rank among {self.ranks}, not the shape {shape}")
        if inputs > outputs:
            raise ValueError("In_filters cannot be greater than out_filters.")
        # One draw for all matrices, since draws with one seed would be equal.
        q, r = raw.Qr(random_normal([sum(window), outputs, outputs], dtype=dtype or self.dtype, seed=self.seed))
        rotations = q * raw.Sign(raw.MatrixDiagPart(r))[:, None]
        centre = raw.Reshape(rotations[0, :inputs], [*[1] * len(window), inputs, outputs])
        return self.gain * self._spread(centre, window, rotations[1:])

    def _spread(self, kernel: Tensor, window: list[int], rotations: Tensor) -> Tensor:
        return pad(kernel, [*([(size - 1) // 2, size // 2] for size in window), [0, 0], [0, 0]])


class ConvolutionOrthogonal1D(ConvolutionDeltaOrthogonal):
    """Orthogonal under circular padding, with weight at every place of the window."""

    ranks: ClassVar[tuple[int, ...]] = (3,)

    def _spread(self, kernel: Tensor, window: list[int], rotations: Tensor) -> Tensor:
        """Each round moves a random subspace of the channels one place along an axis, which keeps lengths."""
        width = int(kernel.shape[-1])
        axes = [axis for place in range(1, max(window)) for axis, size in enumerate(window) if place < size]
        for index, axis in enumerate(axes):
            basis = rotations[index, :, : (width + index % 2) // 2]
            moved = matmul(basis, basis, transpose_b=True)
            margins = np.zeros((len(window) + 2, 2), np.int32)
            margins[axis] = 0, 1
            stays = matmul(kernel, eye(width, dtype=kernel.dtype) - moved)
            kernel = pad(stays, margins) + pad(matmul(kernel, moved), margins[:, ::-1])
        return kernel


class ConvolutionOrthogonal2D(ConvolutionOrthogonal1D):
    ranks = (4,)


class ConvolutionOrthogonal3D(ConvolutionOrthogonal1D):
    ranks = (5,)
