"""Writing a SavedModel."""

from __future__ import annotations

import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable, Mapping
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.graphs.writing import write_message
from stillflow.api.platform import logs
from stillflow.api.saved_model import constants, folders
from stillflow.api.saved_model.signatures import op_signature_def, predict_signature_def
from stillflow.api.saving.saver import Saver
from stillflow.api.variables.initialization import (
    global_variables_initializer,
    local_variables_initializer,
    tables_initializer,
)
from stillflow.formats import messages
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph import dtypes
from stillflow.graph.errors import file_errors
from stillflow.graph.keys import GraphKeys
from stillflow.graph.operation import Operation
from stillflow.graph.scopes import add_to_collection, control_dependencies, get_collection, get_default_graph
from stillflow.graph.tensor import Tensor
from stillflow.runtime.session import Session

Signatures = Mapping[str, Any] | None


class _Builder:
    def __init__(self, export_dir: AnyPath) -> None:
        self._export_dir = local_path(export_dir)
        if os.path.isdir(self._export_dir) and os.listdir(self._export_dir):
            raise AssertionError(
                "Export directory already exists, and isn't empty. Please choose a different export directory, or "
                f"delete all the contents of the specified directory: {self._export_dir}"
            )
        folders.created(self._export_dir)
        self._saved_model = messages.SavedModel(saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION)
        self._has_saved_variables = False
        self._assets: dict[str, str] = {}  # from a name in the assets folder to the file that was copied there

    def _check(self, with_variables: bool, signatures: Signatures) -> None:
        if with_variables and self._has_saved_variables:
            raise AssertionError(
                "Variables and assets have already been saved. Please invoke `add_meta_graph()` instead."
            )
        if not with_variables and not self._has_saved_variables:
            raise AssertionError(
                "Variables and assets have not been saved yet. Please invoke `add_meta_graph_and_variables()` first."
            )
        for key, signature in (signatures or {}).items():
            if key in (constants.INIT_OP_SIGNATURE_KEY, constants.TRAIN_OP_SIGNATURE_KEY):
                raise KeyError(f"SignatureDef map key {key!r} is reserved. Please use a different key.")
            for info in [*signature.inputs.values(), *signature.outputs.values()]:
                if info.WhichOneof("encoding") is None or not info.dtype:
                    raise AssertionError(f"All TensorInfo protos in SignatureDefs must have a name and a dtype: {info}")

    def _copy_assets(self, tensors: Iterable[Tensor] | None) -> list[Any]:
        """Returns an `AssetFileDef` for each."""
        described = []
        for tensor in tensors or ():
            is_path = isinstance(tensor, Tensor) and tensor.op.type == "Const" and tensor.dtype is dtypes.string
            if not is_path or tensor.static_shape.size != 1:
                raise TypeError("Asset path tensor must be a scalar constant of dtype string.")
            source = local_path(tensor.op.attrs["value"].item())
            name = get_asset_filename_to_add(source, self._assets)
            if name not in self._assets:
                with file_errors(source):
                    shutil.copyfile(source, os.path.join(folders.get_or_create_assets_dir(self._export_dir), name))
                self._assets[name] = source
            described.append(messages.AssetFileDef(filename=name, tensor_info={"name": tensor.name}))
        return described

    def _add(
        self,
        sess: Session | None,
        tags: Iterable[str],
        signatures: Signatures,
        clear_devices: bool,
        strip_default_attrs: bool,
        saver: Saver | None,
    ) -> Any:
        saver = saver or Saver(sharded=True, write_version=messages.SaverDef.V2, allow_empty=True)
        if sess is not None:
            folders.get_or_create_variables_dir(self._export_dir)
            saver.save(sess, folders.get_variables_path(self._export_dir), write_meta_graph=False, write_state=False)
            self._has_saved_variables = True
        meta = self._saved_model.meta_graphs.add()
        meta.CopyFrom(saver.export_meta_graph(clear_devices=clear_devices, strip_default_attrs=strip_default_attrs))
        meta.meta_info_def.tags.extend(tags)
        for key, signature in (signatures or {}).items():
            meta.signature_def[key].CopyFrom(messages.adopt(messages.SignatureDef, signature))
        return meta

    def save(self, as_text: bool = False) -> bytes:
        name = constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
        path = write_message(self._saved_model, os.path.join(self._export_dir, name), as_text)
        logs.info("SavedModel written to: %s", path)
        return os.fsencode(path)


class SavedModelBuilder(_Builder):
    """Writes the default graph under one or more sets of tags, which share the variables saved with the first."""

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Signatures = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        self._check(False, signature_def_map)
        self._collect(assets_collection, legacy_init_op if main_op is None else main_op)
        self._add(None, tags, signature_def_map, clear_devices, strip_default_attrs, saver)

    def add_meta_graph_and_variables(
        self,
        sess: Session,
        tags: Iterable[str],
        signature_def_map: Signatures = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        self._check(True, signature_def_map)
        with sess.graph.as_default():
            self._collect(assets_collection, legacy_init_op if main_op is None else main_op)
            self._add(sess, tags, signature_def_map, clear_devices, strip_default_attrs, saver)

    def _collect(self, assets: Iterable[Tensor] | None, main_op: Operation | None) -> None:
        if main_op is not None:
            if not isinstance(main_op, Operation):
                raise TypeError(f"main_op needs to be an Operation: {main_op!r}")
            for key in (constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY):
                if get_collection(key):
                    raise ValueError(f"Graph already contains one or more main ops under the collection {key}.")
            add_to_collection(constants.MAIN_OP_KEY, main_op)
        for asset in self._copy_assets(assets):
            packed = messages.CollectionDef().any_list.value.add()
            packed.Pack(asset)
            add_to_collection(constants.ASSETS_KEY, packed)

    def _add_train_op(self, train_op: Any) -> None:
        if not isinstance(train_op, Tensor | Operation):
            raise TypeError(f"train_op needs to be a Tensor or Op: {train_op!r}")
        add_to_collection(constants.TRAIN_OP_KEY, train_op)


class _SavedModelBuilder(_Builder):
    """The builder of estimators, which keeps assets and its special ops out of the collections."""

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Signatures = None,
        assets_list: Iterable[Tensor] | None = None,
        clear_devices: bool = False,
        init_op: Operation | None = None,
        train_op: Any = None,
        saver: Saver | None = None,
    ) -> None:
        self._check(False, signature_def_map)
        self._mark(self._add(None, tags, signature_def_map, clear_devices, True, saver), assets_list, init_op, train_op)

    def add_meta_graph_and_variables(
        self,
        sess: Session,
        tags: Iterable[str],
        signature_def_map: Signatures = None,
        assets_list: Iterable[Tensor] | None = None,
        clear_devices: bool = False,
        init_op: Operation | None = None,
        train_op: Any = None,
        strip_default_attrs: bool = False,
        saver: Saver | None = None,
    ) -> None:
        self._check(True, signature_def_map)
        with sess.graph.as_default():
            meta = self._add(sess, tags, signature_def_map, clear_devices, strip_default_attrs, saver)
        self._mark(meta, assets_list, init_op, train_op)

    def _mark(self, meta: Any, assets: Iterable[Tensor] | None, init_op: Any, train_op: Any) -> None:
        meta.asset_file_def.extend(self._copy_assets(assets))
        for key, op in (constants.INIT_OP_SIGNATURE_KEY, init_op), (constants.TRAIN_OP_SIGNATURE_KEY, train_op):
            if op is not None:
                meta.signature_def[key].CopyFrom(op_signature_def(op, key))


def get_asset_filename_to_add(asset_filepath: str, asset_filename_map: Mapping[str, str]) -> str:
    """The file's base name, numbered if a file with other contents has taken that."""
    base = os.path.basename(asset_filepath)
    names = itertools.chain([base], (f"{base}_{number}" for number in itertools.count(1)))
    with file_errors(asset_filepath):
        return next(
            name
            for name in names
            if name not in asset_filename_map or filecmp.cmp(asset_filename_map[name], asset_filepath, shallow=False)
        )


def simple_save(
    session: Session, export_dir: AnyPath, inputs: Any, outputs: Any, legacy_init_op: Operation | None = None
) -> None:
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session,
        [constants.SERVING],
        {constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY: predict_signature_def(inputs, outputs)},
        session.graph.get_collection(GraphKeys.ASSET_FILEPATHS),
        main_op=legacy_init_op,
        clear_devices=True,
    )
    builder.save()


def main_op() -> Operation:
    """Initializes all variables and tables."""
    return group(global_variables_initializer(), local_variables_initializer(), tables_initializer())


def main_op_with_restore(restore_op_name: Any) -> Operation:
    """`main_op`, with the restore op in its group."""
    with control_dependencies([main_op()]):
        return group(get_default_graph().as_graph_element(restore_op_name))
