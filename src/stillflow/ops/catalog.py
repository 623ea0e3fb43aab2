"""Imports every module of this package, and with that declares every op."""

import functools
import importlib
import pkgutil

import stillflow.ops


@functools.cache
def load_op_declarations() -> None:
    for module in pkgutil.walk_packages(stillflow.ops.__path__, "stillflow.ops."):
        importlib.import_module(module.name)
