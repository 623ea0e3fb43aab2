"""Weighs the evidence for Python 2 against that for Python 3."""

from typing import NamedTuple

from stillflow.compat.detection import project, python_clues
from stillflow.compat.detection.clues import Place, PythonClue, Sign
from stillflow.compat.detection.programs import Project
from stillflow.compat.detection.sources import Source

_MOST_NEIGHBOURS = 12
_STRAY_SHARE = 10  # What shows in fewer than one file in so many is a leftover.
_END_OF_PYTHON_2 = 1_609_459_200  # The start of 2021, in seconds.


class PythonChoice(NamedTuple):
    python: int
    reasons: list[PythonClue]
    against: list[PythonClue]
    doubt: Place | None = None  # With nothing to go by: a `/` that the choice may change.


def choose(sources: list[Source], home: Project, import_clues: list[PythonClue]) -> PythonChoice:
    clues = [clue for source in sources for clue in python_clues.read(source)]
    clues += import_clues + home.statements.python_clues
    python = _weigh(clues, len(sources), is_portable=any(_imports_six(source) for source in sources))
    if python is None and (doubt := next(filter(None, map(python_clues.ambiguous_division, sources)), None)):
        neighbours = _neighbours(sources, home)
        python = _weigh(neighbours, _MOST_NEIGHBOURS, is_portable=False)
        if python is None:
            return PythonChoice(3, [], [], doubt)
        clues += neighbours
    python = python or 3
    clues.sort(key=lambda clue: clue.sign.value)
    return PythonChoice(
        python, [clue for clue in clues if clue.python == python], [clue for clue in clues if clue.python != python]
    )


def _weigh(clues: list[PythonClue], file_count: int, *, is_portable: bool) -> int | None:
    def files(python: int, *signs: Sign) -> int:
        return len({clue.place.path for clue in clues if clue.python == python and clue.sign in signs})

    if files(2, Sign.SYNTAX) or files(3, Sign.SYNTAX):
        return 2 if files(2, Sign.SYNTAX) > files(3, Sign.SYNTAX) else 3
    stated = {clue.python for clue in clues if clue.sign is Sign.STATED}
    # An `xrange` left in a dead corner of a Python 3 program must not change what its `/` means.
    if 3 in stated and files(2, Sign.USE) * _STRAY_SHARE < file_count:
        return 3
    for_3 = files(3, Sign.USE) + (3 in stated) + (stated == {3})
    for_2 = files(2, Sign.USE) + (2 in stated and (stated != {2} or not is_portable))
    if for_2 or for_3 or stated:
        return 2 if for_2 > for_3 else 3
    return None


def _imports_six(source: Source) -> bool:
    return any(found.module.partition(".")[0] == "six" for found in source.imports())


def _neighbours(sources: list[Source], home: Project) -> list[PythonClue]:
    """The evidence of the other scripts in an old checkout, which one author ran with one Python."""
    own = [source.path for source in sources]
    others = [path for path in home.nearby_files if path.endswith(".py") and path not in own][:_MOST_NEIGHBOURS]
    if not others or (project.last_commit(home.root, own) or _END_OF_PYTHON_2) >= _END_OF_PYTHON_2:
        return []
    return [clue for path in others for clue in python_clues.read(home.source(path))]
