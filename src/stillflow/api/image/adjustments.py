"""Changes the brightness, contrast and colours of images."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.image.checks import as_image, require
from stillflow.api.image.depths import as_floats, convert_image_dtype
from stillflow.api.random.sampling import random_uniform
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Tensor, raw


def _limits(image: Tensor, low: Any, high: Any) -> tuple[Any, Any]:
    return float(image.dtype.min) if low is None else low, float(image.dtype.max) if high is None else high


def _back_in_units(values: Tensor, image: Tensor) -> Tensor:
    return cast(raw.Floor(values + 0.5) if image.dtype.is_integer else values, image.dtype)


def adjust_brightness(image: Any, delta: Any, *limits: Any, min_value: Any = None, max_value: Any = None) -> Tensor:
    """Until 0.7, `delta` was in the image's own units, and the result was clipped to limits."""
    min_value, max_value = (*limits, *(min_value, max_value)[len(limits) :])
    with name_scope(None, "adjust_brightness", [image, delta]) as scope:
        image = convert_to_tensor(image, name="image")
        if min_value is None and max_value is None and (image.dtype.is_floating or Change.BRIGHTNESS_ON_UNIT_SCALE):
            return as_floats(image, lambda x: raw.Add(x, cast(delta, x.dtype), name=scope), saturate=True)
        low, high = _limits(image, min_value, max_value)
        brightened = cast(image, dtypes.float32) + cast(delta, dtypes.float32)
        return _back_in_units(raw.Maximum(raw.Minimum(brightened, high), low), image)


def adjust_contrast(
    images: Any, contrast_factor: Any, *limits: Any, min_value: Any = None, max_value: Any = None
) -> Tensor:
    """Scales each channel about its mean. Until 0.7 it also took limits."""
    min_value, max_value = (*limits, *(min_value, max_value)[len(limits) :])
    with name_scope(None, "adjust_contrast", [images, contrast_factor]) as scope:
        if min_value is None and max_value is None:
            return as_floats(images, lambda x: raw.AdjustContrastv2(x, contrast_factor, name=scope), saturate=True)
        images = convert_to_tensor(images, name="images")
        adjusted = raw.AdjustContrast(images, contrast_factor, *_limits(images, min_value, max_value))
        return _back_in_units(adjusted, images)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale of floats."""
    with name_scope(None, "adjust_gamma", [image, gamma, gain]):
        image = convert_to_tensor(image, name="image")
        with control_dependencies(require((gamma >= 0, "Gamma should be a non-negative real number."))):
            if image.dtype.base_dtype is dtypes.float32 or Change.ADJUSTED_IMAGES_KEEP_DTYPE:
                return as_floats(image, lambda x: gain * x**gamma, saturate=True)
            scale = float(image.dtype.max) if image.dtype.is_integer else 1.0
            return (cast(image, dtypes.float32) / scale) ** gamma * scale * gain


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "adjust_hue", [image]):
        return as_floats(image, lambda x: raw.AdjustHue(x, delta))


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "adjust_saturation", [image]):
        return as_floats(image, lambda x: raw.AdjustSaturation(x, saturation_factor))


def _signed_amount(max_delta: float, seed: int | None) -> Tensor:
    if max_delta < 0:
        raise ValueError("max_delta must be non-negative.")
    return random_uniform([], -max_delta, max_delta, seed=seed)


def _factor(lower: float, upper: float, seed: int | None) -> Tensor:
    if upper <= lower:
        raise ValueError("upper must be > lower.")
    if lower < 0:
        raise ValueError("lower must be non-negative.")
    return random_uniform([], lower, upper, seed=seed)


def random_brightness(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    return adjust_brightness(image, _signed_amount(max_delta, seed))


def random_contrast(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_contrast(image, _factor(lower, upper, seed))


def random_hue(image: Any, max_delta: float, seed: int | None = None) -> Tensor:
    if max_delta > 0.5:
        raise ValueError("max_delta must be <= 0.5.")
    return adjust_hue(image, _signed_amount(max_delta, seed))


def random_saturation(image: Any, lower: float, upper: float, seed: int | None = None) -> Tensor:
    return adjust_saturation(image, _factor(lower, upper, seed))


def _standardized(image: Tensor, name: str | None = None) -> Tensor:
    axes, size = [-3, -2, -1], image.static_shape[-3:].size
    least_variance = 1 / (size or cast(raw.Prod(raw.Shape(image)[-3:], 0), image.dtype))
    centered = image - raw.Mean(image, axes, keep_dims=True)
    variance = raw.Mean(raw.Square(centered), axes, keep_dims=True)
    result = raw.RealDiv(centered, raw.Sqrt(raw.Maximum(variance, least_variance)), name=name)
    result.set_shape(image.static_shape)
    return result


def per_image_whitening(image: Any) -> Tensor:
    """Float32 values with mean 0 and variance 1, whatever the image's dtype."""
    with name_scope(None, "per_image_standardization", [image]) as scope:
        return _standardized(cast(as_image(image, ranks=()), dtypes.float32), scope)


def per_image_standardization(image: Any) -> Tensor:
    image = as_image(image, ranks=())
    if image.dtype.base_dtype is dtypes.float32 or not Change.ADJUSTED_IMAGES_KEEP_DTYPE:
        return per_image_whitening(image)
    with name_scope(None, "per_image_standardization", [image]):
        return convert_image_dtype(_standardized(convert_image_dtype(image, dtypes.float32)), image.dtype, True)
