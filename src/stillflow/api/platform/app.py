"""`tf.app.run`."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from stillflow.api.platform import flags
from stillflow.graph.releases import Change


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parses the flags that are defined, calls `main` with the other arguments, and exits with what it returns."""
    main = main or sys.modules["__main__"].main
    if not Change.ABSL_FLAGS:
        sys.exit(main(sys.argv[:1] + flags.FLAGS._parse_flags(argv[1:] if argv else None)))
    import absl.app

    absl.app.run(main, argv, flags_parser=functools.partial(flags.FLAGS, known_only=True))
