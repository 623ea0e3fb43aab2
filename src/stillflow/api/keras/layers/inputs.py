"""`Input`, and the layer that stands for a TensorFlow op used between layers."""

from collections.abc import Iterable
from typing import Any

from google.protobuf import json_format

from stillflow.api.keras import nodes, settings
from stillflow.api.keras.backend.values import get_value, int_shape, keras_placeholder
from stillflow.api.keras.layer import Layer, count_name
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.keras.layers.traced import shape_list
from stillflow.api.keras.ownership import Assignable
from stillflow.api.placeholders import placeholder
from stillflow.api.variables.variable import Variable
from stillflow.formats import messages
from stillflow.formats.graph_defs.op_defs import op_def_of
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.tensor_shape import to_shape
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor


class InputLayer(StockLayer):
    def __init__(
        self,
        input_shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        input_tensor: Any = None,
        sparse: bool = False,
        name: str | None = None,
        ragged: bool = False,
        **kwargs: Any,
    ) -> None:
        sizes = kwargs.pop("batch_input_shape", None)
        if kwargs:
            raise ValueError(f"Unrecognized keyword arguments: {list(kwargs)}")
        if sizes is not None and input_shape is not None:
            raise ValueError("Only provide the input_shape OR batch_input_shape argument to InputLayer, not both.")
        if input_shape is not None:
            sizes = (batch_size, *to_shape([input_shape] if isinstance(input_shape, int) else input_shape))
        if input_tensor is not None and dtype and input_tensor.dtype != dtype:
            raise ValueError(f"`input_tensor.dtype` differs from `dtype`: {input_tensor.dtype} vs. {dtype}")
        dtype = dtype or (settings.floatx() if input_tensor is None else input_tensor.dtype)
        super().__init__(name=name or f"input_{count_name('input')}", dtype=dtype)
        self.built = self.supports_masking = True
        self.sparse, self.ragged, self.is_placeholder = sparse, ragged, input_tensor is None
        if input_tensor is None:
            input_tensor = keras_placeholder(sizes, None, dtype, sparse, self.name, ragged)
        elif isinstance(input_tensor, Variable):
            input_tensor = convert_to_tensor(input_tensor)
        elif not isinstance(input_tensor, Tensor | SparseTensor):
            raise ValueError("The `input_tensor` of an `InputLayer` must be a symbolic tensor.")
        self._batch_input_shape: Any = int_shape(input_tensor) if sizes is None else tuple(to_shape(sizes))
        self._calls.append(nodes.Node(self, input_tensor, input_tensor))
        nodes.stamp(self._calls[0])

    input_shape = output_shape = Assignable(lambda self: [self._batch_input_shape])

    def get_config(self) -> dict[str, Any]:
        return {
            "batch_input_shape": self._batch_input_shape,
            "dtype": self.dtype,
            "sparse": self.sparse,
            "ragged": self.ragged,
            "name": self.name,
        }


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    sparse: bool = False,
    tensor: Any = None,
    ragged: bool = False,
    **kwargs: Any,
) -> Any:
    if (batch_shape := kwargs.pop("batch_shape", None)) is not None:
        kwargs["batch_input_shape"] = batch_shape
    if shape is None and tensor is None and kwargs.get("batch_input_shape") is None:
        raise ValueError("Please provide to Input either a `shape` or a `tensor` argument.")
    return InputLayer(shape, batch_size, dtype, tensor, sparse, name, ragged, **kwargs).output


class TensorFlowOpLayer(Layer):
    """Makes a copy of one op at each call. `constants` holds, by position, the inputs that come from no `Input`."""

    _PREFIX = "tf_op_layer_"
    _is_in_a_loop = False

    def __init__(
        self, node_def: Any, name: str, constants: Any = None, trainable: bool = True, dtype: Any = None
    ) -> None:
        super().__init__(trainable, self._PREFIX + name, dtype)
        self.node_def = json_format.ParseDict(node_def, messages.NodeDef()) if isinstance(node_def, dict) else node_def
        self.constants = {int(position): value for position, value in (constants or {}).items()}
        self.built = True

    def call(self, inputs: Any) -> Any:
        if self._is_in_a_loop:
            raise NotInStillflowError("calling a model again that has a loop between its layers. Put it in a Lambda")
        inputs = nest.flatten(inputs)
        for position, value in sorted(self.constants.items()):
            inputs.insert(position, value if is_tensor(value) else constant(value, self._input_types()[position]))
        attrs = {key: value for key, value in self.node_def.attr.items() if not key.startswith("_")}
        op = get_default_graph().create_op(self.node_def.op, inputs, name=self.node_def.name, attrs=attrs)
        return op.outputs[0] if len(op.outputs) == 1 else op.outputs

    def _input_types(self) -> list[Any]:
        """JSON does not keep the types of the constants."""
        attrs, found = self.node_def.attr, []
        for arg in op_def_of(self.node_def.op).input_arg:
            if arg.type_list_attr:
                found += attrs[arg.type_list_attr].list.type
            else:
                found += [arg.type or attrs[arg.type_attr].type] * (attrs[arg.number_attr].i if arg.number_attr else 1)
        return [dtypes.as_dtype(each) for each in found]

    def compute_output_shape(self, input_shape: Any) -> Any:
        types = [each for position, each in enumerate(self._input_types()) if position not in self.constants]
        outputs = self.call([placeholder(*pair) for pair in zip(types, shape_list(input_shape))])
        return nest.map_structure(lambda x: x.shape, outputs)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "name": self.name.removeprefix(self._PREFIX),
            "node_def": json_format.MessageToDict(self.node_def),
            "constants": {position: get_value(value) for position, value in self.constants.items()},
        }


def wrap_ops_behind(tensors: Iterable[Any]) -> None:
    """Gives a layer to each op between these tensors and the layers that they descend from."""

    def bare(candidates: Iterable[Any]) -> list[Operation]:
        return [x.op for x in candidates if not nodes.has_history(x) and nodes.descends_from_input(x)]

    for op in sorted(reachable(bare(tensors), lambda op: bare(op.inputs)), key=lambda op: op._id):
        constants = {position: x for position, x in enumerate(op.inputs) if not nodes.has_history(x)}
        layer = TensorFlowOpLayer(op.node_def, op.name, constants)
        layer._is_in_a_loop = op.loop is not None or any(x.op.loop is not None for x in op.inputs)
        layer._calls.append(nodes.Node(layer, [x for x in op.inputs if nodes.has_history(x)], op.outputs))
        nodes.stamp(layer._calls[0])
