"""Passes stillflow on to child processes through the environment, which `startup/sitecustomize.py` reads."""

import os

RELEASE_VARIABLE = "STILLFLOW_INHERITED_RELEASE"
STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "startup")


def pass_on(release: str | None) -> None:
    search_path = os.environ.get("PYTHONPATH")
    others = [folder for folder in search_path.split(os.pathsep) if folder != STARTUP_FOLDER] if search_path else []
    os.environ["PYTHONPATH"] = os.pathsep.join([STARTUP_FOLDER, *others])
    if release is not None:
        os.environ[RELEASE_VARIABLE] = release
