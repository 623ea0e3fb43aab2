"""What `activate` was told, here or in a parent process."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

VARIABLE = "STILLFLOW_INHERITED_OLD_CODE"


class Settings(NamedTuple):
    roots: Sequence[str] = ()
    python: int = 3
    also: Sequence[str] = ()
    allow_unsafe_loads: bool = False


current: Settings | None = None


def get() -> Settings:
    return current or Settings()


def pass_on(settings: Settings) -> None:
    global current
    current = settings
    os.environ[VARIABLE] = json.dumps(settings)
    # To explain failed asserts, pytest would compile test files itself, and so take them from our loader.
    if "--assert" not in (options := os.environ.get("PYTEST_ADDOPTS", "")):
        os.environ["PYTEST_ADDOPTS"] = f"--assert=plain {options}"


def inherit() -> bool:
    global current
    if VARIABLE in os.environ:
        current = Settings(*json.loads(os.environ[VARIABLE]))
    return current is not None
