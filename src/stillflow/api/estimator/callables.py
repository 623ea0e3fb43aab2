"""Calling users' functions with just the arguments that they name."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.platform import logs

MODEL_FN_ARGS = {"features", "labels", "mode", "params", "self", "config"}


def fn_args(fn: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the positional parameters that are still unbound."""
    if isinstance(fn, functools.partial):
        return tuple(name for name in fn_args(fn.func)[len(fn.args) :] if name not in fn.keywords)
    parameters = inspect.signature(fn).parameters.values()
    return tuple(each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))


def call_with_named(fn: Callable[..., Any], **offered: Any) -> Any:
    names = fn_args(fn)
    return fn(**{name: value for name, value in offered.items() if name in names})


def verify_model_fn_args(model_fn: Callable[..., Any], params: Any) -> None:
    names = fn_args(model_fn)
    if "features" not in names:
        raise ValueError(f"model_fn ({model_fn}) must include features argument.")
    if params is not None and "params" not in names:
        raise ValueError(
            f"model_fn ({model_fn}) does not include params argument, but params ({params}) is passed to Estimator."
        )
    if params is None and "params" in names:
        logs.warning("Estimator's model_fn (%s) includes params argument, but params are not passed.", model_fn)
    if unexpected := [name for name in names if name not in MODEL_FN_ARGS]:
        raise ValueError(f"model_fn ({model_fn}) has following not expected args: {unexpected}")
