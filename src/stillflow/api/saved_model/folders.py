"""Where things are in a SavedModel's folder."""

import os

from stillflow.api.saved_model import constants
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import file_errors


def get_variables_dir(export_dir: AnyPath) -> str:
    return os.path.join(local_path(export_dir), constants.VARIABLES_DIRECTORY)


def get_variables_path(export_dir: AnyPath) -> str:
    return os.path.join(get_variables_dir(export_dir), constants.VARIABLES_FILENAME)


def get_assets_dir(export_dir: AnyPath) -> str:
    return os.path.join(local_path(export_dir), constants.ASSETS_DIRECTORY)


def created(folder: str) -> str:
    with file_errors(folder):
        os.makedirs(folder, exist_ok=True)
    return folder


def get_or_create_variables_dir(export_dir: AnyPath) -> str:
    return created(get_variables_dir(export_dir))


def get_or_create_assets_dir(export_dir: AnyPath) -> str:
    return created(get_assets_dir(export_dir))


def model_file(export_dir: AnyPath) -> str | None:
    names = constants.SAVED_MODEL_FILENAME_PB, constants.SAVED_MODEL_FILENAME_PBTXT
    return next(filter(os.path.isfile, (os.path.join(local_path(export_dir), name) for name in names)), None)


def contains_saved_model(export_dir: AnyPath) -> bool:
    return model_file(export_dir) is not None
