"""Writing an Estimator's graphs and newest variables as a SavedModel."""

from __future__ import annotations

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from stillflow.api.estimator.export.outputs import DEFAULT_SIGNATURE, EvalOutput, TrainOutput, get_export_outputs
from stillflow.api.estimator.export.receivers import SINGLE_RECEIVER_DEFAULT_NAME, by_name
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.monitored.scaffold import Scaffold
from stillflow.api.platform import file_system, logs
from stillflow.api.saved_model import constants
from stillflow.api.saved_model.builder import SavedModelBuilder
from stillflow.api.saved_model.signatures import is_valid_signature
from stillflow.api.saving.reading import prefix_of
from stillflow.api.saving.saver import Saver
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import NotFoundError
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection
from stillflow.runtime.session import Session

if TYPE_CHECKING:
    from stillflow.api.estimator.estimator import Estimator

# The first mode that is exported gives the variables, so the one with the most comes first.
EXPORT_TAG_MAP = {
    ModeKeys.TRAIN: [constants.TRAINING],
    ModeKeys.EVAL: [constants.EVAL],
    ModeKeys.PREDICT: [constants.SERVING],
}
SIGNATURE_KEY_MAP = {ModeKeys.TRAIN: "train", ModeKeys.EVAL: "eval", ModeKeys.PREDICT: DEFAULT_SIGNATURE}
_TIMESTAMP_DIGITS = 10


def export_outputs_for_mode(
    mode: str, serving_export_outputs: Any = None, predictions: Any = None, loss: Any = None, metrics: Any = None
) -> dict[str, Any]:
    if mode not in SIGNATURE_KEY_MAP:
        raise ValueError(f"Export output type not found for mode: {mode}. Expected one of: {list(SIGNATURE_KEY_MAP)}.")
    if mode == ModeKeys.PREDICT:
        return get_export_outputs(serving_export_outputs, predictions)
    return {
        SIGNATURE_KEY_MAP[mode]: (TrainOutput if mode == ModeKeys.TRAIN else EvalOutput)(loss, predictions, metrics)
    }


def build_all_signature_defs(
    receiver_tensors: Any, export_outputs: Any, receiver_tensors_alternatives: Any = None, serving_only: bool = True
) -> dict[str, Any]:
    """A signature for each pair of inputs and output that suit each other."""
    if not isinstance(export_outputs, dict):
        raise ValueError(f"export_outputs must be a dict and not {type(export_outputs)}")
    alternatives = {f"{name or None}:": tensors for name, tensors in (receiver_tensors_alternatives or {}).items()}
    signatures = {}
    for prefix, tensors in ({"": receiver_tensors} | alternatives).items():
        for key, output in export_outputs.items():
            name = f"{prefix}{key or None}"
            try:
                signatures[name] = output.as_signature_def(by_name(tensors, SINGLE_RECEIVER_DEFAULT_NAME))
            except ValueError as error:
                logs.log(logs.WARN if name == DEFAULT_SIGNATURE else logs.INFO, "%r is not exported: %s", name, error)
    return {name: each for name, each in signatures.items() if not serving_only or is_valid_signature(each)}


def export_timestamps(export_dir_base: str) -> list[int]:
    """Those of the folder's finished exports, oldest first."""
    names = os.listdir(export_dir_base) if os.path.isdir(export_dir_base) else []
    return sorted(int(name) for name in names if len(name) == _TIMESTAMP_DIGITS and name.isdecimal())


def get_timestamped_export_dir(export_dir_base: AnyPath) -> bytes:
    """Within one second the names count on, so a later export always sorts later."""
    base = local_path(export_dir_base)
    timestamp = max([int(time.time()), *(earlier + 1 for earlier in export_timestamps(base))])
    return os.fsencode(os.path.join(base, str(timestamp)))


def get_temp_export_dir(timestamped_export_dir: AnyPath) -> bytes:
    base, name = os.path.split(os.fsencode(timestamped_export_dir))
    return os.path.join(base, b"temp-" + name)


def export_modes(
    estimator: Estimator,
    export_dir_base: AnyPath,
    input_receiver_fn_map: dict[str, Callable[[], Any]],
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    checkpoint_path: AnyPath | None = None,
    strip_default_attrs: bool = True,
) -> bytes:
    if not all(input_receiver_fn_map.values()):
        raise ValueError("An input_receiver_fn must be defined.")
    checkpoint = checkpoint_path or estimator.latest_checkpoint() or _warm_start_checkpoint(estimator)
    modes = [mode for mode in EXPORT_TAG_MAP if mode in input_receiver_fn_map]
    if not modes:
        raise ValueError(f"No valid modes for exporting found. Got {list(input_receiver_fn_map)}.")

    def add_graphs(builder: SavedModelBuilder) -> None:
        for mode in modes:
            source = checkpoint if mode == modes[0] else None
            _add_graph(estimator, builder, mode, input_receiver_fn_map[mode], source, strip_default_attrs)

    return write_export(export_dir_base, add_graphs, assets_extra, as_text)


def write_export(
    export_dir_base: AnyPath,
    add_graphs: Callable[[SavedModelBuilder], None],
    assets_extra: dict[str, str] | None,
    as_text: bool,
) -> bytes:
    """The export gets its name only once it is whole."""
    file_system.makedirs(export_dir_base)
    scratch = tempfile.mkdtemp(prefix="temp-", dir=local_path(export_dir_base))
    try:
        folder = os.path.join(scratch, "export")
        builder = SavedModelBuilder(folder)
        add_graphs(builder)
        builder.save(as_text)
        for name, source_path in (assets_extra or {}).items():
            target = os.path.join(folder, constants.EXTRA_ASSETS_DIRECTORY, local_path(name))
            file_system.makedirs(os.path.dirname(target))
            file_system.copy(source_path, target)
        export_dir = get_timestamped_export_dir(export_dir_base)
        file_system.rename(folder, export_dir)
    finally:
        shutil.rmtree(scratch)
    return export_dir


def _warm_start_checkpoint(estimator: Estimator) -> str:
    if not estimator._warm_start_settings:
        raise ValueError(f"Couldn't find trained model at {estimator.model_dir}.")
    return prefix_of(estimator._warm_start_settings.ckpt_to_initialize_from)


def _add_graph(
    estimator: Estimator,
    builder: SavedModelBuilder,
    mode: str,
    receiver_fn: Callable[[], Any],
    checkpoint: AnyPath | None,
    strip_default_attrs: bool,
) -> None:
    """With a checkpoint, also writes the variables."""
    with estimator._new_graph():
        receiver = receiver_fn()
        spec = estimator._call_model_fn(receiver.features, getattr(receiver, "labels", None), mode, estimator.config)
        outputs = export_outputs_for_mode(mode, spec.export_outputs, spec.predictions, spec.loss, spec.eval_metric_ops)
        alternatives = getattr(receiver, "receiver_tensors_alternatives", None)
        signatures = build_all_signature_defs(
            receiver.receiver_tensors, outputs, alternatives, mode == ModeKeys.PREDICT
        )
        saver, local_init_op = spec.scaffold.saver or Saver(sharded=True), spec.scaffold.local_init_op
        saver.build()
        if spec.train_op is not None:
            builder._add_train_op(spec.train_op)
        contents: dict[str, Any] = {
            "tags": EXPORT_TAG_MAP[mode],
            "signature_def_map": signatures,
            "assets_collection": get_collection(GraphKeys.ASSET_FILEPATHS),
            "main_op": Scaffold.default_local_init_op() if local_init_op is None else local_init_op,
            "strip_default_attrs": strip_default_attrs,
            "saver": saver,
        }
        if checkpoint is None:
            builder.add_meta_graph(**contents)
            return
        with Session(config=estimator._session_config) as session:
            try:
                saver.restore(session, checkpoint)
            except NotFoundError as error:
                raise ValueError(
                    "Could not load all requested variables from checkpoint. "
                    f"The model_fn asks for a variable that training did not save: {error}"
                ) from None
            builder.add_meta_graph_and_variables(session, **contents)
