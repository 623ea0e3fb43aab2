"""Turning what an input function returns into features and labels."""

from __future__ import annotations

from typing import Any

from stillflow.api.data.dataset import Dataset
from stillflow.api.data.iterators import make_initializable_iterator
from stillflow.api.monitored.hooks.protocol import SessionRunHook


class DatasetInitializerHook(SessionRunHook):
    """Starts the iterator after the tables and variables that its functions may use have their values."""

    def __init__(self, iterator: Any) -> None:
        self._initializer = iterator.initializer

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self._initializer)


def features_and_labels(result: Any) -> tuple[Any, Any, list[SessionRunHook]]:
    """Also returns the hooks that a session needs to read them."""
    hooks: list[SessionRunHook] = []
    if isinstance(result, Dataset):
        iterator = make_initializable_iterator(result)
        result, hooks = iterator.get_next(), [DatasetInitializerHook(iterator)]
    if not isinstance(result, list | tuple):
        return result, None, hooks
    if len(result) != 2:
        raise ValueError("input_fn should return (features, labels) as a len 2 tuple.")
    return result[0], result[1], hooks
