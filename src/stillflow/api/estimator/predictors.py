"""`contrib.predictor`: a trained model as a function of arrays, in a session that stays open."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.estimator.estimator import Estimator
from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE
from stillflow.api.estimator.export.saved_models import build_all_signature_defs
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.monitored.creators import ChiefSessionCreator
from stillflow.api.monitored.sessions import MonitoredSession
from stillflow.api.platform import logs
from stillflow.api.saved_model.loader import load
from stillflow.formats.paths import AnyPath
from stillflow.graph.graph import Graph
from stillflow.runtime.session import Session


class Predictor:
    _graph: Graph
    _session: Any
    _feed_tensors: dict[str, Any]
    _fetch_tensors: dict[str, Any]

    graph = property(lambda self: self._graph)
    session = property(lambda self: self._session)
    feed_tensors = property(lambda self: self._feed_tensors)
    fetch_tensors = property(lambda self: self._fetch_tensors)

    def __call__(self, input_dict: dict[str, Any]) -> dict[str, Any]:
        if unexpected := input_dict.keys() - self._feed_tensors.keys():
            raise ValueError(f"Got unexpected keys in input_dict: {unexpected}\nexpected: {set(self._feed_tensors)}")
        feeds = {self._feed_tensors[key]: value for key, value in input_dict.items() if value is not None}
        return self._session.run(self._fetch_tensors, feeds)

    def __repr__(self) -> str:
        return f"{type(self).__name__} with feed tensors {self._feed_tensors} and fetch_tensors {self._fetch_tensors}"

    def _bind(self, input_names: dict[str, str], output_names: dict[str, str]) -> None:
        self._feed_tensors = {key: self._graph.get_tensor_by_name(name) for key, name in input_names.items()}
        self._fetch_tensors = {key: self._graph.get_tensor_by_name(name) for key, name in output_names.items()}

    def _bind_signature(self, signature: Any) -> None:
        self._bind(*({key: info.name for key, info in side.items()} for side in (signature.inputs, signature.outputs)))


class SavedModelPredictor(Predictor):
    """The inputs and outputs are a signature's, by default the default one's, or else tensors by name."""

    def __init__(
        self,
        export_dir: AnyPath,
        signature_def_key: str | None = None,
        signature_def: Any = None,
        input_names: dict[str, str] | None = None,
        output_names: dict[str, str] | None = None,
        tags: str | None = None,
        graph: Graph | None = None,
        config: Any = None,
    ) -> None:
        if sum(given is not None for given in (signature_def_key, signature_def, input_names)) > 1:
            raise ValueError("You must specify at most one of signature_def_key OR signature_def OR input_names.")
        if (input_names is None) != (output_names is None):
            raise ValueError("input_names and output_names must both be specified or both be unspecified.")
        self._graph = graph or Graph()
        with self._graph.as_default():
            self._session = Session(config=config)
            signatures = load(self._session, (tags or "serve").split(","), export_dir).signature_def
        if input_names is not None and output_names is not None:
            self._bind(input_names, output_names)
            return
        if signature_def is None:
            key = signature_def_key or DEFAULT_SIGNATURE
            # `contrib.learn` puts the name of the inputs before that of the outputs.
            known = [name for name in (key, f"default_input_alternative:{key}") if name in signatures]
            if not known:
                raise ValueError(f'Got signature_def_key "{key}". Available signatures are {list(signatures)}.')
            signature_def = signatures[known[0]]
        self._bind_signature(signature_def)


class CoreEstimatorPredictor(Predictor):
    def __init__(
        self,
        estimator: Estimator,
        serving_input_receiver_fn: Callable[[], Any],
        output_key: str | None = None,
        graph: Graph | None = None,
        config: Any = None,
    ) -> None:
        if not isinstance(estimator, Estimator):
            raise TypeError(
                "Expected estimator to be of type tf.python.estimator.Estimator, but got type "
                f"{type(estimator)}. One of tf.contrib.learn needs from_contrib_estimator."
            )
        self._graph = graph or Graph()
        with self._graph.as_default():
            receiver = serving_input_receiver_fn()
            spec = estimator.model_fn(receiver.features, None, ModeKeys.PREDICT, estimator.config)
            signatures = build_all_signature_defs(
                receiver.receiver_tensors, spec.export_outputs, receiver.receiver_tensors_alternatives
            )
            key = output_key or DEFAULT_SIGNATURE
            if key not in signatures:
                raise ValueError(f"{key!r} is no output that this input suits. Available outputs: {list(signatures)}")
            if not estimator.latest_checkpoint():
                logs.warning("There is no checkpoint in %s, so the model is untrained.", estimator.model_dir)
            self._session = MonitoredSession(ChiefSessionCreator(config=config, checkpoint_dir=estimator.model_dir))
        self._bind_signature(signatures[key])
