"""The names of `tf.flags` that follow the release."""

import importlib
from typing import Any

from stillflow.graph.releases import Change


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(".absl_flags" if Change.ABSL_FLAGS else ".lenient_flags", __package__), name)
