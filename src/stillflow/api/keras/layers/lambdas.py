"""`Lambda`, and how its function is stored. Stored bytecode is run only with the user's consent."""

import base64
import inspect
import marshal
import os
import sys
import types
from importlib.util import MAGIC_NUMBER
from typing import Any, Self

from stillflow.api.keras import catalogs
from stillflow.api.keras.catalogs import Catalog, CustomObjectScope
from stillflow.api.keras.layers.traced import TracedLayer, map_shapes, shape_list
from stillflow.api.variables.creation import variable_creator_scope
from stillflow.graph.tensor_shape import TensorShape

TRUST_VARIABLE = "STILLFLOW_TRUST_LAMBDAS"
_dumped_here: dict[str, types.CodeType] = {}


def func_dump(function: types.FunctionType) -> tuple[str, Any, Any]:
    # `marshal` ignores what follows an object, so the format has room for the version of the bytecode.
    text = base64.encodebytes(marshal.dumps(function.__code__) + MAGIC_NUMBER).decode()
    _dumped_here[text] = function.__code__
    closure = tuple(cell.cell_contents for cell in function.__closure__) if function.__closure__ else None
    return text, function.__defaults__, closure


def _code_of(text: str, layer_name: str) -> types.CodeType:
    if text in _dumped_here:
        return _dumped_here[text]
    data, remedy = base64.b64decode(text), f"Give its function as custom_objects={{{layer_name!r}: function}}"
    if not data.endswith(MAGIC_NUMBER):
        raise ValueError(f"The Lambda layer {layer_name!r} holds bytecode of another Python version. {remedy}.")
    if os.environ.get(TRUST_VARIABLE) != "1":
        raise ValueError(
            f"The Lambda layer {layer_name!r} holds code, which could do anything. {remedy}, or set "
            f"{TRUST_VARIABLE}=1 if you trust the file."
        )
    return marshal.loads(data)


def _load(stored: Any, kind: str, module: str | None, layer_name: str) -> Any:
    if kind == "raw":
        return stored
    if kind == "function":
        return Catalog("function in Lambda layer", {}).deserialize(stored)
    text, defaults, closure = stored
    code = _code_of(text, layer_name)
    names = vars(sys.modules[module]) if module in sys.modules else {}
    names = names | catalogs.custom_objects
    return types.FunctionType(code, names, None, tuple(defaults or ()), tuple(map(types.CellType, closure or ())))


def func_load(code: Any, defaults: Any = None, closure: Any = None, globs: Any = None) -> Any:
    with CustomObjectScope(globs or {}):
        return _load((code, defaults, closure) if isinstance(code, str) else code, "lambda", None, "function")


def _describe(value: Any) -> tuple[Any, str, str | None]:
    if isinstance(value, types.FunctionType):
        return func_dump(value), "lambda", value.__module__
    return (value.__name__, "function", value.__module__) if callable(value) else (value, "raw", None)


class Lambda(TracedLayer):
    def __init__(
        self, function: Any, output_shape: Any = None, mask: Any = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.function, self.mask, self.arguments = function, mask, arguments or {}
        self._output_shape, self.supports_masking = output_shape, mask is not None
        self._made_variables: dict[Any, Any] = {}

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        offered, wanted = {"mask": mask, "training": training}, inspect.getfullargspec(self.function).args
        with variable_creator_scope(self._create_once):
            return self.function(inputs, **self.arguments | {key: offered[key] for key in offered if key in wanted})

    def _create_once(self, next_creator: Any, **kwargs: Any) -> Any:
        if (name := kwargs.get("name")) not in self._made_variables:
            self._made_variables[name] = next_creator(**kwargs)
        return self._made_variables[name]

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def compute_output_shape(self, input_shape: Any) -> Any:
        if self._output_shape is None:
            return super().compute_output_shape(input_shape)
        if callable(self._output_shape):
            return map_shapes(TensorShape, self._output_shape(map_shapes(lambda x: tuple(x.as_list()), input_shape)))
        return map_shapes(shape_list(input_shape)[0][:1].concatenate, self._output_shape)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config() | {"arguments": self.arguments}
        config.update(zip(["function", "function_type", "module"], _describe(self.function)))
        config.update(zip(["output_shape", "output_shape_type", "output_shape_module"], _describe(self._output_shape)))
        if self.mask is not None:
            config.update(zip(["mask", "mask_type", "mask_module"], _describe(self.mask)))
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        config, name = dict(config), config["name"]
        with CustomObjectScope(custom_objects or {}):
            substitute = catalogs.custom_objects.get(name)
            for key, module_key in (
                ("function", "module"),
                ("output_shape", "output_shape_module"),
                ("mask", "mask_module"),
            ):
                kind, module = config.pop(f"{key}_type", "raw"), config.pop(module_key, None)
                if substitute is None or key == "mask":
                    config[key] = _load(config.get(key), kind, module, name)
                else:
                    config[key] = substitute if key == "function" else None
        return cls(**config)
