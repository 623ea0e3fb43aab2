"""The functions of `tf.layers`, each of which makes a layer and calls it once."""

import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.keras.layer import snake_case
from stillflow.api.layers import classes

_Parameter = inspect.Parameter
_BATCH_NORM_ENDING = "training trainable name reuse renorm renorm_clipping renorm_momentum fused virtual_batch_size"


def as_function(layer_class: Any, ending: str = "reuse") -> Callable[..., Any]:
    """Takes the inputs, then the class's parameters, and last those of `ending`, in that order."""
    own = {name: each.default for name, each in inspect.signature(layer_class).parameters.items() if name != "kwargs"}
    defaults = {"inputs": _Parameter.empty, "training": False, "reuse": None} | own
    names = ["inputs", *(name for name in own if name not in ending.split()), *ending.split()]
    signature = inspect.Signature(
        [_Parameter(name, _Parameter.POSITIONAL_OR_KEYWORD, default=defaults[name]) for name in names]
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        inputs = arguments.pop("inputs")
        call_options = {"training": arguments.pop("training", False)} if "training" in names else {}
        if "reuse" in names:  # The name is then that of a variable scope, not the stem of a new one.
            arguments.update(_reuse=arguments.pop("reuse", None), _scope=arguments.get("name"))
        return layer_class(**arguments).apply(inputs, **call_options)

    function.__name__ = function.__qualname__ = snake_case(layer_class.__name__)
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def flatten(inputs: Any, name: str | None = None, data_format: str = "channels_last") -> Any:
    return classes.Flatten(data_format, name=name).apply(inputs)


dense = as_function(classes.Dense)
dropout = as_function(classes.Dropout, "training name")
batch_normalization = as_function(classes.BatchNormalization, f"{_BATCH_NORM_ENDING} adjustment")
conv1d = as_function(classes.Conv1D)
conv2d = as_function(classes.Conv2D)
conv3d = as_function(classes.Conv3D)
conv2d_transpose = as_function(classes.Conv2DTranspose)
conv3d_transpose = as_function(classes.Conv3DTranspose)
separable_conv1d = as_function(classes.SeparableConv1D)
separable_conv2d = as_function(classes.SeparableConv2D)
max_pooling1d = as_function(classes.MaxPooling1D, "")
max_pooling2d = as_function(classes.MaxPooling2D, "")
max_pooling3d = as_function(classes.MaxPooling3D, "")
average_pooling1d = as_function(classes.AveragePooling1D, "")
average_pooling2d = as_function(classes.AveragePooling2D, "")
average_pooling3d = as_function(classes.AveragePooling3D, "")
