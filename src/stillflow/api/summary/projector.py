"""Tells TensorBoard's projector which variables of a checkpoint are embeddings."""

import os
from typing import Any

from google.protobuf import text_format

from stillflow.api.platform.file_contents import write_string_to_file


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    folder = summary_writer.get_logdir()
    if folder is None:
        raise ValueError("Summary writer must have a logdir")
    write_string_to_file(os.path.join(folder, "projector_config.pbtxt"), text_format.MessageToString(config))
