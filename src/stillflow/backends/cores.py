"""Who owns the processor's cores."""

from __future__ import annotations

import functools
import importlib

from stillflow.backends import Namespace


@functools.cache
def torch_namespace() -> Namespace:
    return importlib.import_module("stillflow.backends.torch_namespace")
