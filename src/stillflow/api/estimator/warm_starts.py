"""`WarmStartSettings`: the arguments of `tf.train.warm_start`, for an Estimator to apply."""

from __future__ import annotations

import os
from collections import namedtuple
from typing import Any, Self

from stillflow.formats.paths import local_path


class WarmStartSettings(
    namedtuple(
        "WarmStartSettings",
        "ckpt_to_initialize_from vars_to_warm_start var_name_to_vocab_info var_name_to_prev_var_name",
    )
):
    def __new__(
        cls,
        ckpt_to_initialize_from: Any,
        vars_to_warm_start: Any = ".*",
        var_name_to_vocab_info: Any = None,
        var_name_to_prev_var_name: Any = None,
    ) -> Self:
        if not ckpt_to_initialize_from:
            raise ValueError("`ckpt_to_initialize_from` MUST be set in WarmStartSettings")
        vocabularies, old_names = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
        return super().__new__(cls, ckpt_to_initialize_from, vars_to_warm_start, vocabularies, old_names)


def settings_from(source: Any) -> WarmStartSettings | None:
    """A path is a checkpoint, a folder of them, or a SavedModel."""
    if isinstance(source, WarmStartSettings | None):
        return source
    if not isinstance(source, str | bytes | os.PathLike):
        raise ValueError(f"warm_start_from must be a string or a WarmStartSettings, instead got {type(source)}")
    exported = os.path.join(local_path(source), "variables", "variables")
    return WarmStartSettings(exported if os.path.exists(f"{exported}.index") else local_path(source))
