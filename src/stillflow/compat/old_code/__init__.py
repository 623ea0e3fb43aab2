"""Runs old code, and only old code, with the Python and the libraries of its day."""

import os
from collections.abc import Iterable

from stillflow.compat.old_code import settings


def activate(
    roots: Iterable[str | os.PathLike[str]],
    python: int = 3,
    also: Iterable[str] = (),
    allow_unsafe_loads: bool = False,
) -> None:
    """Treats the program under `roots`, and the installed packages named in `also`, as old code from now on.

    Python processes that this one starts do the same.
    """
    folders = tuple(os.path.realpath(root) for root in roots)
    settings.pass_on(settings.Settings(folders, python, tuple(also), allow_unsafe_loads))
    _install()


def is_active() -> bool:
    return settings.current is not None


def inherit() -> None:
    """In a child process that is starting up, takes over what the parent activated."""
    if settings.inherit():
        from stillflow.compat.old_code import child_script

        _install()
        child_script.claim()


def _install() -> None:
    from stillflow.compat.old_code import helpers, loader

    helpers.install()
    loader.install()
