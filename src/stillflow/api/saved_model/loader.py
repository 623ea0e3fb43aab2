"""Loading a SavedModel into a session."""

from __future__ import annotations

import ntpath
import os
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError

from stillflow.api.saved_model import constants, folders
from stillflow.api.saved_model.signatures import load_op_from_signature_def
from stillflow.api.saving.meta_graph_import import import_with_saver
from stillflow.api.saving.saver import Saver
from stillflow.formats import messages
from stillflow.formats.graph_files import read_message
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.graph import Graph
from stillflow.graph.proto_functions import prepend_name_scope
from stillflow.graph.scopes import get_default_graph
from stillflow.runtime.session import Session


def parse_saved_model(export_dir: AnyPath) -> Any:
    if (path := folders.model_file(export_dir)) is None:
        names = f"{constants.SAVED_MODEL_FILENAME_PBTXT}|{constants.SAVED_MODEL_FILENAME_PB}"
        raise OSError(f"SavedModel file does not exist at: {local_path(export_dir)}/{{{names}}}")
    return read_message(path, messages.SavedModel)


def get_asset_tensors(
    export_dir: AnyPath, meta_graph_def_to_load: Any, import_scope: str | None = None
) -> dict[str, bytes]:
    """Feeds that give each asset's tensor the file's present path."""
    meta = meta_graph_def_to_load
    packed = (
        meta.collection_def[constants.ASSETS_KEY].any_list.value if constants.ASSETS_KEY in meta.collection_def else ()
    )
    try:
        assets = list(meta.asset_file_def) or [messages.AssetFileDef.FromString(each.value) for each in packed]
    except DecodeError:
        raise ValueError("The SavedModel's list of assets is damaged") from None
    feeds = {}
    for asset in assets:
        if ntpath.basename(asset.filename) != asset.filename or asset.filename in ("", os.curdir, os.pardir):
            raise ValueError(f"The SavedModel names an asset outside its assets folder: {asset.filename!r}")
        path = os.path.join(folders.get_assets_dir(export_dir), asset.filename)
        feeds[prepend_name_scope(asset.tensor_info.name, import_scope)] = os.fsencode(path)
    return feeds


def _marked_op(meta: Any, signature_key: str, collection_keys: Iterable[str], import_scope: str | None) -> Any:
    if signature_key in meta.signature_def:
        return load_op_from_signature_def(meta.signature_def[signature_key], signature_key, import_scope)
    for key in collection_keys:
        if key in meta.collection_def:
            names = meta.collection_def[key].node_list.value
            if len(names) != 1:
                raise RuntimeError(f"Expected exactly one SavedModel init op. Found: {list(names)}")
            return get_default_graph().as_graph_element(prepend_name_scope(names[0], import_scope))
    return None


def get_init_op(meta_graph_def: Any, import_scope: str | None = None) -> Any:
    keys = constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY
    return _marked_op(meta_graph_def, constants.INIT_OP_SIGNATURE_KEY, keys, import_scope)


def get_train_op(meta_graph_def: Any, import_scope: str | None = None) -> Any:
    return _marked_op(meta_graph_def, constants.TRAIN_OP_SIGNATURE_KEY, [constants.TRAIN_OP_KEY], import_scope)


class SavedModelLoader:
    def __init__(self, export_dir: AnyPath) -> None:
        self.export_dir = export_dir
        self.variables_path = folders.get_variables_path(export_dir)
        self.saved_model = parse_saved_model(export_dir)

    def get_meta_graph_def_from_tags(self, tags: Iterable[str]) -> Any:
        tags = list(tags)
        for meta in self.saved_model.meta_graphs:
            if set(meta.meta_info_def.tags) == set(tags):
                return meta
        available = [sorted(meta.meta_info_def.tags) for meta in self.saved_model.meta_graphs]
        raise RuntimeError(
            f"MetaGraphDef associated with tags {str(tags).strip('[]')} could not be found in SavedModel. "
            f"available_tags: {available}"
        )

    def load_graph(
        self, graph: Graph, tags: Iterable[str], import_scope: str | None = None, **saver_kwargs: Any
    ) -> tuple[Saver | None, list[Any] | None]:
        meta = self.get_meta_graph_def_from_tags(tags)
        return import_with_saver(meta, graph=graph, import_scope=import_scope, **saver_kwargs)

    def restore_variables(self, sess: Session, saver: Saver | None, import_scope: str | None = None) -> None:
        if saver is not None:
            saver.restore(sess, self.variables_path)
        elif sess.graph.get_collection("variables", import_scope):
            raise ValueError("No tf.train.Saver object was passed, but there are variables in the graph to restore.")

    def run_init_ops(self, sess: Session, tags: Iterable[str], import_scope: str | None = None) -> None:
        meta = self.get_meta_graph_def_from_tags(tags)
        with sess.graph.as_default():
            if (init_op := get_init_op(meta, import_scope)) is not None:
                sess.run(init_op, get_asset_tensors(self.export_dir, meta, import_scope))

    def load(self, sess: Session, tags: Iterable[str], import_scope: str | None = None, **saver_kwargs: Any) -> Any:
        tags = list(tags)
        if import_scope and not import_scope.endswith("/"):  # All three steps must mean the same scope.
            import_scope = f"{sess.graph.unique_name(import_scope)}/"
        saver, _ = self.load_graph(sess.graph, tags, import_scope, **saver_kwargs)
        self.restore_variables(sess, saver, import_scope)
        self.run_init_ops(sess, tags, import_scope)
        return self.get_meta_graph_def_from_tags(tags)


def load(
    sess: Session, tags: Iterable[str], export_dir: AnyPath, import_scope: str | None = None, **saver_kwargs: Any
) -> Any:
    """Imports the meta graph with these tags, restores its variables and runs its main op. Returns the meta graph."""
    return SavedModelLoader(export_dir).load(sess, tags, import_scope, **saver_kwargs)
