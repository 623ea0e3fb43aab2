"""Passes stillflow on to child processes through the environment, which `startup/sitecustomize.py` reads."""

import os
from collections.abc import Sequence

import stillflow

RELEASE_VARIABLE = "STILLFLOW_INHERITED_RELEASE"
STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "startup")


def pass_on(release: str | None, rivals: Sequence[str] = ()) -> None:
    search_path = os.environ.get("PYTHONPATH")
    others = [folder for folder in search_path.split(os.pathsep) if folder != STARTUP_FOLDER] if search_path else []
    os.environ["PYTHONPATH"] = os.pathsep.join([STARTUP_FOLDER, *others])
    if release is not None:
        os.environ[RELEASE_VARIABLE] = " ".join([release, *rivals])


def take_up() -> None:
    """Installs stillflow in a child process, with the parent's release and its doubts about it."""
    stillflow.install()
    if inherited := os.environ.get(RELEASE_VARIABLE, "").split():
        from stillflow.graph import releases

        releases.choose(inherited[0], inherited[1:])
