"""`tf.app.run`."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import absl.app

from stillflow.api.platform.flags import FLAGS


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parses the flags that are defined, calls `main` with the other arguments, and exits with what it returns."""
    absl.app.run(main or sys.modules["__main__"].main, argv, flags_parser=functools.partial(FLAGS, known_only=True))
