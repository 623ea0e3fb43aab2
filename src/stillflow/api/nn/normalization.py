"""Batch, local response and L2 normalisation."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

_LEAST_FUSED_EPSILON = 1.001e-5  # TensorFlow raises a smaller one to this, on any device.


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Tensor:
    with name_scope(name, "batchnorm", [x, mean, variance, scale, offset]):
        x = convert_to_tensor(x, name="x")
        factor = raw.Rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor = factor * scale

        def like_x(values: Tensor) -> Tensor:
            return values if values.dtype.base_dtype is x.dtype.base_dtype else raw.Cast(values, DstT=x.dtype)

        return x * like_x(factor) + like_x(-mean * factor if offset is None else offset - mean * factor)


def batch_norm_with_global_normalization(
    t: Any = None,
    m: Any = None,
    v: Any = None,
    beta: Any = None,
    gamma: Any = None,
    variance_epsilon: Any = None,
    scale_after_normalization: bool | None = None,
    name: str | None = None,
    input: Any = None,
    mean: Any = None,
    variance: Any = None,
) -> Tensor:
    t, m, v = either("input", input, "t", t), either("mean", mean, "m", m), either("variance", variance, "v", v)
    return batch_normalization(t, m, v, beta, gamma if scale_after_normalization else None, variance_epsilon, name)


def fused_batch_norm(
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The normalised images, and the batch's mean and variance, the latter with Bessel's correction."""
    x, scale = convert_to_tensor(x, name="input"), convert_to_tensor(scale, name="scale")
    offset = convert_to_tensor(offset, name="offset")
    if is_training and (mean is not None or variance is not None):
        raise ValueError("Both 'mean' and 'variance' must be None if is_training is True.")
    with x.graph.as_default():
        mean, variance = (constant([], scale.dtype) if each is None else each for each in (mean, variance))
    attrs = {"epsilon": max(epsilon, _LEAST_FUSED_EPSILON), "data_format": data_format, "is_training": is_training}
    return raw.FusedBatchNormV3(x, scale, offset, mean, variance, name=name, **attrs)[:3]


def local_response_normalization(
    input: Any, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5, name: str | None = None
) -> Tensor:
    return raw.LRN(input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name)


def l2_normalize(x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None) -> Tensor:
    axis = either("axis", axis, "dim", dim)
    with name_scope(name, "l2_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        squares = raw.Sum(raw.Square(x), raw.Range(0, raw.Rank(x), 1) if axis is None else axis, keep_dims=True)
        return raw.Mul(x, raw.Rsqrt(raw.Maximum(squares, epsilon)), name=scope)
