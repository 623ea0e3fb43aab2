"""Puts a choice and its evidence into words."""

import itertools
import os

from stillflow.compat.detection.clues import Place, PythonClue, ReleaseClue
from stillflow.compat.detection.python_choice import PythonChoice
from stillflow.compat.detection.release_choice import ReleaseChoice
from stillflow.formats.terminal import printable
from stillflow.graph.releases import ALL, Release, text


def place(where: Place, root: str) -> str:
    path = printable(os.path.relpath(where.path, root))
    return f"{path}:{where.line}" if where.line else path


def clue(found: ReleaseClue | PythonClue, root: str) -> str:
    return printable(found.what) + (f" in {place(found.place, root)}" if found.place.path else "")


def releases(chosen: frozenset[Release]) -> str:
    runs = [list(run) for inside, run in itertools.groupby(ALL, chosen.__contains__) if inside]
    return " or ".join(text(run[0]) + (f" to {text(run[-1])}" if run[1:] else "") for run in runs) or "2"


def release_choice(choice: ReleaseChoice, root: str) -> str:
    why = ", ".join(clue(found, root) for found in choice.reasons[:2]) or "nothing points to another"
    guess = "a guess: " if len(choice.plausible) > 1 else ""
    return f"TensorFlow {text(choice.release)} ({guess}{why})"


def python_choice(choice: PythonChoice, root: str) -> str:
    if choice.doubt:
        return f"Python 3 (a guess: pass --python 2 if the `/` in {place(choice.doubt, root)} should round down)"
    why = clue(choice.reasons[0], root) if choice.reasons else "nothing needs Python 2"
    return f"Python {choice.python} ({why})"


def tensorflow_2(choice: ReleaseChoice, root: str) -> str:
    why = ", ".join(clue(found, root) for found in choice.reasons[:2])
    return (
        f"this is a TensorFlow 2 program ({why}), and stillflow runs the graph-mode programs of TensorFlow 0.x "
        "and 1.x. Run it with TensorFlow 2, or pass --tf 1.15 to try it here anyway."
    )
