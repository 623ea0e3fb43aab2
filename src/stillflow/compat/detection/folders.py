"""Surveys a whole folder, for `stillflow check`."""

import ast
import os
import re
from typing import NamedTuple

from stillflow.compat.detection import missing_names, packages, project, python_choice, python_clues, release_choice
from stillflow.compat.detection.clues import Place, Weight
from stillflow.compat.detection.programs import Program, Project
from stillflow.compat.detection.sources import Source
from stillflow.graph import releases

MOST_NAMES = 200_000
MOST_SOURCES = 3000
_MAIN_NAMES = ("main", "train", "run", "demo")


class Survey(NamedTuple):
    folder: str
    release: release_choice.ReleaseChoice
    python: python_choice.PythonChoice
    missing: dict[str, list[Place]]
    packages: packages.Packages
    unread: dict[str, str]
    command: list[str]
    module_path: list[str]  # Folders that the script imports from, besides its own.


def survey(path: str) -> Survey:
    """Takes a folder, or one program. Raises ValueError if there is nothing to check, or too much."""
    if not os.path.exists(path):
        raise ValueError(f"{path} does not exist")
    full_path = os.path.realpath(path)
    folder = full_path if os.path.isdir(path) else os.path.dirname(full_path)
    home = Project(folder)
    if os.path.isdir(path):
        files = list(project.walk(folder, MOST_NAMES))
        paths = [file for file in files if file.endswith((".py", ".ipynb"))]
        if not paths:
            raise ValueError(f"{path} holds no Python file or notebook")
        if len(paths) > MOST_SOURCES:
            raise ValueError(f"{path} holds more than {MOST_SOURCES} Python files; check one of its folders")
        sources = list(map(home.source, paths))
        script = _main_script(sources, home)
    else:
        files, script = [], full_path
        sources = Program([script], home).sources
    program = Program([script], home)
    release = _release(sources, program)
    python = _python(sources, program)
    local = {part.partition(".")[0] for file in [*files, *home.nearby_files, *(source.path for source in sources)]
             for part in file[len(home.root) :].split(os.sep) if file.endswith((".py", ".pyx", ".so"))}  # fmt: skip
    needs = packages.needed(sources, local, home.statements.requirement_lines, release.release)
    unread = home.statements.problems | {source.path: source.problem for source in sources if source.problem}
    shown = os.path.normpath(os.path.join(path, os.path.relpath(script, folder))) if os.path.isdir(path) else path
    command = ["stillflow", "run", *_flags(program, release, python)]
    command += [word for name in needs.old_code for word in ("--old-code", name)]
    command.append(os.path.join(".", shown) if shown.startswith("-") else shown)
    module_path = [os.path.relpath(above) for above in sorted(program.imported_from - {os.path.dirname(script)})]
    return Survey(folder, release, python, _missing(sources), needs, unread, command, module_path)


def _release(sources: list[Source], program: Program) -> release_choice.ReleaseChoice:
    """Files that the main program cannot share a release with were left behind by a port."""
    whole = release_choice.choose(sources, program.project)
    main = release_choice.choose(program.sources, program.project)
    firm = [clue for clue in main.reasons if clue.weight > Weight.DATE]
    if main.against or all(whole.release in clue.releases for clue in firm):
        return whole
    return main._replace(against=[clue for clue in whole.reasons if main.release not in clue.releases] or main.against)


def _python(sources: list[Source], program: Program) -> python_choice.PythonChoice:
    """Side tools and notebooks ran by themselves, so they are shown but have no vote."""
    models = [source for source in sources if source.tensorflow_names and not source.path.endswith(".ipynb")]
    voters = dict.fromkeys([*program.sources, *models])
    choice = python_choice.choose(list(voters), program.project, program.import_clues)
    others = [clue for source in sources if source not in voters for clue in python_clues.read(source)]
    return choice._replace(against=choice.against + [clue for clue in others if clue.python != choice.python])


def _missing(sources: list[Source]) -> dict[str, list[Place]]:
    missing: dict[str, list[Place]] = {}
    for source in sources:
        for name, place in source.tensorflow_names.items():
            if missing_names.absent_part(name):
                missing.setdefault(name, []).append(place)
    return dict(sorted(missing.items()))


def _main_script(sources: list[Source], home: Project) -> str:
    """A script that the README runs, else one that looks like a way in."""
    named = re.findall(r"python[\d.]* +(?:\S*/)?([\w-]+\.py)", home.statements.prose)

    def rank(source: Source) -> tuple[object, ...]:
        name = os.path.basename(source.path)
        has_main = any(node.id == "__name__" for node in source.outline.every(ast.Name))
        is_aside = bool(source.problem) or home.is_test(source.path) or name in ("setup.py", "__init__.py")
        looks_main = any(word in name for word in _MAIN_NAMES)
        uses_tensorflow = bool(source.tensorflow_names)
        is_aside |= not looks_main and not uses_tensorflow
        is_notebook, depth = name.endswith(".ipynb"), source.path.count(os.sep)
        return is_aside, is_notebook, name not in named, not looks_main, depth, not uses_tensorflow, not has_main

    return min(sources, key=rank).path


def _flags(program: Program, release: release_choice.ReleaseChoice, python: python_choice.PythonChoice) -> list[str]:
    """What `run`, which sees one script's files, needs to be told of what the whole folder shows."""
    flags = []
    alone = release_choice.choose(program.sources, program.project)
    if alone.release not in release.plausible and (release.release in alone.plausible or alone.against):
        flags += ["--tf", releases.text(release.release)]
    own = python_choice.choose(program.sources, program.project, program.import_clues)
    if own.python != python.python and not own.reasons:
        flags += ["--python", str(python.python)]
    return flags
