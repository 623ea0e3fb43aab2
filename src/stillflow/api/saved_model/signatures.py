"""Signatures: which tensors of a SavedModel are its inputs and its outputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stillflow.api.saved_model import constants as names
from stillflow.formats import messages
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.errors import NotFoundError
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.proto_functions import prepend_name_scope
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.tensor import Tensor

Named = Mapping[str, Any] | None


def build_tensor_info(tensor: Any) -> Any:
    info = messages.TensorInfo(dtype=int(tensor.dtype), tensor_shape=tensor.get_shape().as_proto())
    if isinstance(tensor, SparseTensor):
        for part in ("values", "indices", "dense_shape"):
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        info.name = tensor.name
    return info


def build_tensor_info_from_op(op: Operation) -> Any:
    return messages.TensorInfo(name=op.name, tensor_shape={"unknown_rank": True})


def get_element_from_tensor_info(tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None) -> Any:
    return (graph or get_default_graph()).as_graph_element(prepend_name_scope(tensor_info.name, import_scope))


def get_tensor_from_tensor_info(tensor_info: Any, graph: Graph | None = None, import_scope: str | None = None) -> Any:
    def tensor(name: str) -> Tensor:
        return (graph or get_default_graph()).get_tensor_by_name(prepend_name_scope(name, import_scope))

    encoding, parts = tensor_info.WhichOneof("encoding"), tensor_info.coo_sparse
    if encoding is None:
        raise ValueError("Invalid TensorInfo.encoding: None")
    if encoding == "name":
        return tensor(tensor_info.name)
    return SparseTensor(
        *map(tensor, (parts.indices_tensor_name, parts.values_tensor_name, parts.dense_shape_tensor_name))
    )


def build_signature_def(inputs: Named = None, outputs: Named = None, method_name: str | None = None) -> Any:
    """Takes `TensorInfo` messages by name."""
    return messages.SignatureDef(inputs=dict(inputs or {}), outputs=dict(outputs or {}), method_name=method_name)


def _of_tensors(inputs: Mapping[str, Any], outputs: Mapping[str, Any], method_name: str) -> Any:
    infos = ({key: build_tensor_info(tensor) for key, tensor in part.items()} for part in (inputs, outputs))
    return build_signature_def(next(infos), next(infos), method_name)


def _check(what: str, tensor: Any, dtype: dtypes.DType) -> None:
    if tensor is None:
        raise ValueError(f"{what} cannot be None.")
    if not isinstance(tensor, Tensor) or tensor.dtype.base_dtype is not dtype:
        raise ValueError(f"{what} must be a {dtypes.name_in_errors(dtype)} Tensor.")


def regression_signature_def(examples: Tensor, predictions: Tensor) -> Any:
    _check("Regression examples", examples, dtypes.string)
    _check("Regression predictions", predictions, dtypes.float32)
    return _of_tensors(
        {names.REGRESS_INPUTS: examples}, {names.REGRESS_OUTPUTS: predictions}, names.REGRESS_METHOD_NAME
    )


def classification_signature_def(examples: Tensor, classes: Tensor | None, scores: Tensor | None) -> Any:
    _check("Classification examples", examples, dtypes.string)
    given = {
        names.CLASSIFY_OUTPUT_CLASSES: (classes, dtypes.string),
        names.CLASSIFY_OUTPUT_SCORES: (scores, dtypes.float32),
    }
    outputs = {key: tensor for key, (tensor, _) in given.items() if tensor is not None}
    if not outputs:
        raise ValueError("Classification classes and scores cannot both be None.")
    for key in outputs:
        _check(f"Classification {key}", *given[key])
    return _of_tensors({names.CLASSIFY_INPUTS: examples}, outputs, names.CLASSIFY_METHOD_NAME)


def predict_signature_def(inputs: Named, outputs: Named) -> Any:
    if not inputs or not outputs:
        raise ValueError(f"Prediction {'outputs' if inputs else 'inputs'} cannot be None or empty.")
    return _of_tensors(inputs, outputs, names.PREDICT_METHOD_NAME)


def _supervised(method_name: str, inputs: Named, *outputs: Named) -> Any:
    if not inputs:
        raise ValueError(f"{method_name} inputs cannot be None or empty.")
    return _of_tensors(inputs, {key: tensor for part in outputs for key, tensor in (part or {}).items()}, method_name)


def supervised_train_signature_def(inputs: Named, loss: Named, predictions: Named = None, metrics: Named = None) -> Any:
    return _supervised(names.SUPERVISED_TRAIN_METHOD_NAME, inputs, loss, predictions, metrics)


def supervised_eval_signature_def(inputs: Named, loss: Named, predictions: Named = None, metrics: Named = None) -> Any:
    return _supervised(names.SUPERVISED_EVAL_METHOD_NAME, inputs, loss, predictions, metrics)


def is_valid_signature(signature_def: Any) -> bool:
    """Whether TensorFlow Serving would take it."""
    if signature_def is None:
        return False
    method = signature_def.method_name
    inputs, outputs = (
        {key: info.dtype for key, info in part.items()} for part in (signature_def.inputs, signature_def.outputs)
    )
    if method == names.PREDICT_METHOD_NAME:
        return bool(inputs and outputs)
    allowed = {
        names.REGRESS_METHOD_NAME: {names.REGRESS_OUTPUTS: messages.DT_FLOAT},
        names.CLASSIFY_METHOD_NAME: {
            names.CLASSIFY_OUTPUT_CLASSES: messages.DT_STRING,
            names.CLASSIFY_OUTPUT_SCORES: messages.DT_FLOAT,
        },
    }.get(method, {})
    return (
        inputs == {names.CLASSIFY_INPUTS: messages.DT_STRING} and bool(outputs) and outputs.items() <= allowed.items()
    )


def op_signature_def(op: Operation, key: str) -> Any:
    return build_signature_def(outputs={key: build_tensor_info_from_op(op)})


def load_op_from_signature_def(signature_def: Any, key: str, import_scope: str | None = None) -> Any:
    try:
        return get_element_from_tensor_info(signature_def.outputs[key], import_scope=import_scope)
    except KeyError:
        raise NotFoundError.of(f"The {key} could not be found in the graph.") from None
