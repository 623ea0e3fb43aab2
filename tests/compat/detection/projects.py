"""Builds small projects, and asks what their `main.py` wants."""

import os
import subprocess

from stillflow.compat.detection import programs, python_choice, release_choice, wording
from stillflow.graph import releases
from tests.programs import write

TF = "import tensorflow as tf\n"


def lay_out(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def git(folder, *arguments, date="2016-01-01"):
    stamp = f"{date}T12:00:00Z"
    environment = os.environ | {"GIT_AUTHOR_DATE": stamp, "GIT_COMMITTER_DATE": stamp, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def commit(folder, date):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Change", date=date)


def release_of(folder, script="main.py"):
    """The chosen release, and all that are as plausible."""
    program = programs.of_path(str(folder / script))
    choice = release_choice.choose(program.sources, program.project)
    return releases.text(choice.release), wording.releases(choice.plausible)


def python_of(folder, script="main.py"):
    program = programs.of_path(str(folder / script))
    return python_choice.choose(program.sources, program.project, program.import_clues).python
