"""Serving a `contrib.learn` model: a signature for each of its output alternatives."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE
from stillflow.api.estimator.export.receivers import (
    build_parsing_serving_input_receiver_fn,
    build_raw_serving_input_receiver_fn,
)
from stillflow.api.estimator.export.saved_models import write_export
from stillflow.api.estimator.predictors import Predictor
from stillflow.api.learn.keys import ModeKeys, PredictionKey, ProblemType
from stillflow.api.learn.model_fn_ops import CLASSIFYING, ModelFnOps, scores_and_classes
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.monitored.sessions import MonitoredSession
from stillflow.api.saved_model import constants, signatures
from stillflow.api.saved_model.builder import SavedModelBuilder
from stillflow.api.saving.saver import Saver
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.runtime.session import Session

if TYPE_CHECKING:
    from stillflow.api.learn.estimator import Estimator

DEFAULT_INPUT_ALTERNATIVE_KEY = "default_input_alternative"
_FALLBACK_OUTPUT_KEY = "default_output_alternative"

InputFnOps = namedtuple("InputFnOps", "features labels default_inputs")
GraphRewriteSpec = namedtuple("GraphRewriteSpec", "tags transforms")
_SERVING_ONLY = (GraphRewriteSpec((constants.SERVING,), ()),)


def _as_serving_input_fn(receiver_fn: Callable[[], Any]) -> Callable[[], InputFnOps]:
    def input_fn() -> InputFnOps:
        receiver = receiver_fn()
        return InputFnOps(receiver.features, None, receiver.receiver_tensors)

    return input_fn


def build_parsing_serving_input_fn(feature_spec: Any, default_batch_size: int | None = None) -> Callable[[], Any]:
    return _as_serving_input_fn(build_parsing_serving_input_receiver_fn(feature_spec, default_batch_size))


def build_default_serving_input_fn(features: Any, default_batch_size: int | None = None) -> Callable[[], Any]:
    return _as_serving_input_fn(build_raw_serving_input_receiver_fn(features, default_batch_size))


def get_input_alternatives(input_ops: Any) -> tuple[dict[str, Any], Any]:
    """Also returns the features."""
    if input_ops[0] is None or (isinstance(input_ops[0], dict) and not input_ops[0]):
        raise ValueError("Features must be defined.")
    alternatives = {DEFAULT_INPUT_ALTERNATIVE_KEY: input_ops[2]} if isinstance(input_ops, InputFnOps) else {}
    return alternatives, input_ops[0]


def get_output_alternatives(
    model_fn_ops: ModelFnOps, default_output_alternative_key: str | None = None
) -> tuple[dict[Any, Any], Any]:
    """Also returns the key of the default one."""
    alternatives, key = model_fn_ops.output_alternatives, default_output_alternative_key
    if key and key not in (alternatives or {}):
        raise ValueError(
            f"Requested default_output_alternative: {key}, but available output_alternatives are: "
            f"{sorted(alternatives or ())}"
        )
    if not alternatives:
        predictions = model_fn_ops.predictions
        named = predictions if isinstance(predictions, dict) else {PredictionKey.GENERIC: predictions}
        return {_FALLBACK_OUTPUT_KEY: (ProblemType.UNSPECIFIED, named)}, _FALLBACK_OUTPUT_KEY
    if not key and len(alternatives) > 1:
        raise ValueError(
            f"Please specify a default_output_alternative.  Available output_alternatives are: {sorted(alternatives)}"
        )
    return alternatives, key or next(iter(alternatives))


def build_standardized_signature_def(input_tensors: Any, output_tensors: Any, problem_type: int) -> Any:
    for name, tensors in ("input_tensors", input_tensors), ("output_tensors", output_tensors):
        if not tensors:
            raise ValueError(f"{name} must be provided.")
    examples, *other_inputs = input_tensors.values()
    scores, classes = scores_and_classes(output_tensors)
    if not other_inputs and problem_type in CLASSIFYING and (scores is not None or classes is not None):
        return signatures.classification_signature_def(examples, classes, scores)
    if not other_inputs and problem_type == ProblemType.LINEAR_REGRESSION and len(output_tensors) == 1:
        return signatures.regression_signature_def(examples, *output_tensors.values())
    return signatures.predict_signature_def(input_tensors, output_tensors)


def build_all_signature_defs(
    input_alternatives: dict[str, Any], output_alternatives: dict[Any, Any], actual_default_output_alternative_key: Any
) -> dict[str, Any]:
    if not input_alternatives.get(DEFAULT_INPUT_ALTERNATIVE_KEY):
        raise ValueError("A default input_alternative must be provided.")
    made = {
        f"{input_key}:{output_key or None}": build_standardized_signature_def(inputs, outputs, problem_type)
        for input_key, inputs in input_alternatives.items()
        for output_key, (problem_type, outputs) in output_alternatives.items()
    }
    default = f"{DEFAULT_INPUT_ALTERNATIVE_KEY}:{actual_default_output_alternative_key or None}"
    return made | {DEFAULT_SIGNATURE: made[default]}


def export_savedmodel(
    self: Estimator,
    export_dir_base: Any,
    serving_input_fn: Callable[[], Any],
    default_output_alternative_key: str | None = None,
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    checkpoint_path: Any = None,
    graph_rewrite_specs: Any = _SERVING_ONLY,
    strip_default_attrs: bool = False,
) -> bytes:
    """Returns the new folder, which is named after the time."""
    if serving_input_fn is None:
        raise ValueError("serving_input_fn must be defined.")
    if any(spec.transforms for spec in graph_rewrite_specs):
        raise NotInStillflowError("graph transforms in graph_rewrite_specs")
    checkpoint = self._fitted_checkpoint(checkpoint_path)

    def add_graphs(builder: SavedModelBuilder) -> None:
        with self._new_graph() as graph, Session(config=self._session_config) as session:
            inputs, features = get_input_alternatives(serving_input_fn())
            ops = self._call_model_fn(features, None, ModeKeys.INFER)
            outputs, default_key = get_output_alternatives(ops, default_output_alternative_key)
            saver = (ops.scaffold and ops.scaffold.saver) or Saver(sharded=True)
            saver.restore(session, checkpoint)
            contents: dict[str, Any] = {
                "signature_def_map": build_all_signature_defs(inputs, outputs, default_key),
                "assets_collection": graph.get_collection(GraphKeys.ASSET_FILEPATHS),
                "main_op": Scaffold.default_local_init_op(),
                "strip_default_attrs": strip_default_attrs,
                "saver": saver,
            }
            first, *others = graph_rewrite_specs
            builder.add_meta_graph_and_variables(session, first.tags, **contents)
            for spec in others:
                builder.add_meta_graph(spec.tags, **contents)

    return write_export(export_dir_base, add_graphs, assets_extra, as_text)


class ContribEstimatorPredictor(Predictor):
    def __init__(
        self,
        estimator: Estimator,
        prediction_input_fn: Callable[[], Any],
        input_alternative_key: str | None = None,
        output_alternative_key: str | None = None,
        graph: Graph | None = None,
        config: Any = None,
    ) -> None:
        if not hasattr(estimator, "_get_predict_ops"):
            raise TypeError(
                "Expected estimator to be of type tf.contrib.learn.Estimator, but got type "
                f"{type(estimator)}. One of tf.estimator needs from_estimator."
            )
        self._graph = graph or Graph()
        with self._graph.as_default():
            inputs, features = get_input_alternatives(prediction_input_fn())
            outputs, key = get_output_alternatives(estimator._get_predict_ops(features), output_alternative_key)
            checkpoint = estimator._fitted_checkpoint(None)
            self._session = MonitoredSession(
                ChiefSessionCreator(config=config, checkpoint_filename_with_path=checkpoint)
            )
        self._feed_tensors = inputs[input_alternative_key or DEFAULT_INPUT_ALTERNATIVE_KEY]
        self._fetch_tensors = outputs[key][1]
