"""The classes of `tf.layers`: Keras's layers, with variable scopes and other defaults."""

import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.keras import initializers
from stillflow.api.keras.layers import convolution, core, normalization, pooling
from stillflow.api.layers.base import Layer

_Parameter = inspect.Parameter


def _constructor(keras_class: Any, without: str = "", **defaults: Any) -> Callable[..., None]:
    """Keras's, in which a kernel takes its scope's initializer. `defaults` changes parameters, or adds them."""
    *keras_parameters, keywords = inspect.signature(keras_class.__init__).parameters.values()
    parameters = {each.name: each for each in keras_parameters if each.name not in without.split()}
    for name, each in parameters.items():
        if name.endswith("_initializer"):
            defaults[name] = None if each.default == "glorot_uniform" else initializers.get(each.default)
        elif name == "data_format":
            defaults.setdefault(name, "channels_last")
    for name, default in defaults.items():
        parameters[name] = _Parameter(name, _Parameter.POSITIONAL_OR_KEYWORD, default=default)
    signature = inspect.Signature([*parameters.values(), keywords])

    def __init__(*args: Any, **kwargs: Any) -> None:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        others = bound.arguments.pop("kwargs")
        if "strides" in bound.arguments and bound.arguments["strides"] is None:
            raise ValueError("Argument `strides` must not be None.")
        keras_class.__init__(**bound.arguments, **others)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


def _weighted(keras_class: Any, without: str = "") -> Callable[..., None]:
    return _constructor(keras_class, without, trainable=True, name=None)


_pooling = _constructor(pooling.MaxPooling2D, pool_size=_Parameter.empty, strides=_Parameter.empty, name=None)
_transposed = _weighted(convolution.Conv2DTranspose, without="output_padding dilation_rate")


class Dense(core.Dense, Layer):
    __init__ = _weighted(core.Dense)


class Dropout(core.Dropout, Layer):
    __init__ = _constructor(core.Dropout, rate=0.5, name=None)

    def call(self, inputs: Any, training: Any = False) -> Any:
        return super().call(inputs, training)


class Flatten(core.Flatten, Layer):
    pass


class BatchNormalization(normalization.BatchNormalization, Layer):
    __init__ = _constructor(normalization.BatchNormalization)

    def _add_statistic(self, name: str, sizes: list[Any], initializer: Any) -> Any:
        """Statistics are updated whole, so they are never partitioned."""
        self._set_scope()
        partitioner, self._scope.partitioner = self._scope.partitioner, None
        try:
            return super()._add_statistic(name, sizes, initializer)
        finally:
            self._scope.partitioner = partitioner

    def call(self, inputs: Any, training: Any = False) -> Any:
        return super().call(inputs, training)


class Conv1D(convolution.Conv1D, Layer):
    __init__ = _weighted(convolution.Conv1D)


class Conv2D(convolution.Conv2D, Layer):
    __init__ = _weighted(convolution.Conv2D)


class Conv3D(convolution.Conv3D, Layer):
    __init__ = _weighted(convolution.Conv3D)


class SeparableConv1D(convolution.SeparableConv1D, Layer):
    __init__ = _weighted(convolution.SeparableConv1D)


class SeparableConv2D(convolution.SeparableConv2D, Layer):
    __init__ = _weighted(convolution.SeparableConv2D)


class Conv2DTranspose(convolution.Conv2DTranspose, Layer):
    __init__ = _transposed


class Conv3DTranspose(convolution.Conv3DTranspose, Layer):
    __init__ = _transposed


class MaxPooling1D(pooling.MaxPooling1D, Layer):
    __init__ = _pooling


class MaxPooling2D(pooling.MaxPooling2D, Layer):
    __init__ = _pooling


class MaxPooling3D(pooling.MaxPooling3D, Layer):
    __init__ = _pooling


class AveragePooling1D(pooling.AveragePooling1D, Layer):
    __init__ = _pooling


class AveragePooling2D(pooling.AveragePooling2D, Layer):
    __init__ = _pooling


class AveragePooling3D(pooling.AveragePooling3D, Layer):
    __init__ = _pooling
