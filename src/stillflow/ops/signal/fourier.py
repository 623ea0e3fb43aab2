"""Discrete Fourier transforms over the last one, two or three axes."""

from typing import Any, ClassVar

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.dtypes import COMPLEX
from stillflow.ops import Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of


class _Transform(Op):
    rank: ClassVar[int]
    function: ClassVar[str]  # of scipy.fft
    inverse: ClassVar[str]  # the op type

    def transformed(self, input: Array, lengths: list[int] | None = None) -> Array:
        import scipy.fft

        return getattr(scipy.fft, self.function)(input, lengths, tuple(range(-self.rank, 0)))

    def check_rank(self, input: Array) -> None:
        if input.ndim < self.rank:
            raise invalid(f"Input must have rank of at least {self.rank} but got: {list(input.shape)}")


def _product(lengths: Tensor, dtype: DType) -> Tensor:
    return raw.Cast(raw.Prod(lengths, 0), DstT=dtype)


def padded_to(x: Tensor, lengths: Any, rank: int) -> Tensor:
    """Adds zeros to those of the last `rank` axes that are shorter than `lengths`."""
    missing = raw.Maximum(lengths - shape_of(x)[-rank:], 0)
    after = raw.ConcatV2([raw.ZerosLike(shape_of(x)[:-rank]), missing], 0)
    padded = raw.Pad(x, raw.Pack([raw.ZerosLike(after), after], axis=1))
    padded.set_shape(x.static_shape[:-rank] + [None] * rank)
    return padded


class _Complex(_Transform):
    def shape_rule(self, input: Spec) -> Shape:
        return input.shape.with_rank_at_least(self.rank)

    def kernel(self, xp: Namespace, input: Array) -> Array:
        self.check_rank(input)
        return self.transformed(input) if input.size else input

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        back, count = getattr(raw, self.inverse)(dy), _product(shape_of(dy)[-self.rank :], dy.dtype)
        return back * count if self.function == "fftn" else back / count


def halved(lengths: list[Any]) -> list[Any]:
    """The sizes of a real signal's spectrum, which leaves out the mirrored half."""
    return [*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1]


class _Real(_Transform):
    """Inputs longer than `fft_length` asks for are cut."""

    def sizes(self, lengths: list[Any]) -> tuple[list[Any], list[Any]]:
        """Those that it reads, and those that it gives."""
        return (lengths, halved(lengths)) if self.function == "rfftn" else (halved(lengths), lengths)

    def shape_rule(self, input: Spec, fft_length: Spec) -> Shape:
        fft_length.shape.merge(Shape([self.rank]))
        lengths = list(fft_length.entries or [None] * self.rank)
        return input.shape.with_rank_at_least(self.rank)[: -self.rank] + self.sizes(lengths)[1]

    def kernel(self, xp: Namespace, input: Array, fft_length: list[int]) -> Array:
        self.check_rank(input)
        if np.shape(fft_length) != (self.rank,) or min(fft_length) < 0:
            raise invalid(f"fft_length must have shape [{self.rank}] and no negative entry, but is {fft_length}")
        read, given = self.sizes(fft_length)
        for axis, least in enumerate(read, input.ndim - self.rank):
            if 0 < input.shape[axis] < least:
                raise invalid(
                    f"Input dimension {axis} must have length of at least {least} but got: {input.shape[axis]}"
                )
        if not input.size or 0 in fft_length:
            return np.zeros([*input.shape[: -self.rank], *given], self.output_dtypes()[0].numpy)
        return self.transformed(input, fft_length)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, lengths = node.inputs
        count = _product(lengths, dtypes.float32)
        if self.function == "rfftn":
            whole = getattr(raw, self.inverse.replace("R", ""))(padded_to(dy, lengths, self.rank))
            dx = raw.Real(whole, Tout=dtypes.float32) * count
        else:
            # Each bin also stands for its mirror image, unless that is the bin itself.
            bins = raw.Range(0, lengths[-1] // 2 + 1, 1)
            uses = 2 - raw.Cast(raw.Equal(2 * bins % lengths[-1], 0), DstT=dtypes.float32)
            dx = getattr(raw, self.inverse)(dy, lengths) * raw.Cast(uses / count, DstT=dtypes.complex64)
        dx = padded_to(dx, shape_of(x)[-self.rank :], self.rank)
        dx.set_shape(x.static_shape)
        return dx


def _declare(base: type[Op], name: str, inverse: str, inputs: str, outputs: str, **options: Any) -> None:
    for rank, suffix in enumerate(["", "2D", "3D"], 1):
        fields = {"rank": rank, "function": f"{name.lower()}n", "inverse": inverse + suffix, "__module__": __name__}
        op(inputs, outputs, on="numpy", **options)(type(name + suffix, (base,), fields))


_declare(_Complex, "FFT", "IFFT", "input: Tcomplex", "output: Tcomplex", Tcomplex=COMPLEX, prefers=dtypes.complex64)
_declare(_Complex, "IFFT", "FFT", "input: Tcomplex", "output: Tcomplex", Tcomplex=COMPLEX, prefers=dtypes.complex64)
_declare(_Real, "RFFT", "IRFFT", "input: float32, fft_length: int32", "output: complex64", static="fft_length")
_declare(_Real, "IRFFT", "RFFT", "input: complex64, fft_length: int32", "output: float32", static="fft_length")
