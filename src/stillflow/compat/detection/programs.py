"""Gathers a program: a script and the local modules that it imports."""

import functools
import importlib.util
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from stillflow.compat.detection import project
from stillflow.compat.detection.clues import Place, PythonClue, Sign
from stillflow.compat.detection.sources import Import, Source
from stillflow.compat.detection.statements import Statements

MOST_FILES = 200
_MOST_BYTES = 2 << 20
_NEARBY_NAMES = 2000
_RUNNERS = {"cProfile", "nose", "pdb", "profile", "pytest", "unittest"}  # Their own source says nothing of the program.


class Project:
    """The folders that a program lies in. Each file is read once."""

    def __init__(self, folder: str) -> None:
        self.folders = project.folders_to_root(os.path.realpath(folder))
        self.root = self.folders[-1]
        self.statements = Statements(self.folders)
        self.source: Callable[[str], Source] = functools.cache(Source)

    def is_test(self, path: str) -> bool:
        return any(
            re.fullmatch(r"tests?|test_.*|.*_test\.py|testdata", part) for part in path[len(self.root) :].split(os.sep)
        )

    @functools.cached_property
    def nearby_files(self) -> list[str]:
        """Empty for a script that merely lies in some folder, whose neighbours have nothing to do with it."""
        is_project = os.path.exists(os.path.join(self.root, ".git")) or self.statements.found_any
        return list(project.walk(self.root, _NEARBY_NAMES)) if is_project else []


class Program:
    def __init__(self, scripts: list[str], home: Project, first_folder: str | None = None) -> None:
        self.project = home
        self.sources: list[Source] = []
        self.import_clues: list[PythonClue] = []
        self.imported_from: set[str] = set()
        self._search_path = [*([first_folder] if first_folder else map(os.path.dirname, scripts)), *home.folders]
        self._extends_path = False
        pending, seen, size = deque(scripts), set(scripts), 0
        while pending and len(self.sources) < MOST_FILES and size < _MOST_BYTES:
            source = home.source(pending.popleft())
            self.sources.append(source)
            size += len(source.code)
            self._extends_path |= b"sys.path" in source.code
            for found in source.imports():
                fresh = [path for path in self._files(found, source) if path not in seen]
                seen.update(fresh)
                pending += fresh

    def _files(self, found: Import, importer: Source) -> list[str]:
        beside = os.path.dirname(importer.path)
        if found.level:
            return _imported(os.path.normpath(os.path.join(beside, *[".."] * (found.level - 1))), found)
        top = found.module.partition(".")[0]
        if top == "tensorflow" or top in sys.stdlib_module_names:
            return []
        for folder in self._search_path:
            if files := _imported(folder, found):
                if not self._extends_path:
                    self.imported_from.add(folder)
                return files
        if files := _imported(beside, found):
            if not self._extends_path and importer.path not in files and importlib.util.find_spec(top) is None:
                place = Place(importer.path, found.line)
                self.import_clues.append(PythonClue("an implicit relative import", place, 2, Sign.USE))
            return files
        if self._extends_path:
            matches = [path for path in self.project.nearby_files if os.path.basename(path) == f"{top}.py"]
            return matches if len(matches) == 1 else []
        return []


def module_files(folder: str, module: str) -> Iterator[str]:
    """The files that importing a dotted name from a folder runs."""
    for part in filter(None, module.split(".")):
        folder = os.path.join(folder, part)
        yield from [path for path in (os.path.join(folder, "__init__.py"), f"{folder}.py") if os.path.isfile(path)][:1]


def _imported(folder: str, found: Import) -> list[str]:
    modules = [found.module, *(f"{found.module}.{name}" for name in found.names)]
    return list(dict.fromkeys(path for module in modules for path in module_files(folder, module)))


def of_path(path: str) -> Program:
    """The program that `python PATH` starts. A pipe can be read only once, so it is left alone, as is bytecode."""
    script = os.path.realpath(os.path.join(path, "__main__.py") if os.path.isdir(path) else path)
    is_source = os.path.isfile(script) and not script.endswith((".pyc", ".pyz", ".zip"))
    return Program([script] if is_source else [], Project(os.path.dirname(script)))


def of_module(name: str, arguments: Sequence[str] = ()) -> Program:
    """The program that `python -m NAME` starts, found without importing its packages."""
    here = os.getcwd()
    if name in _RUNNERS:
        home = Project(here)
        return Program(_given_to_runner(arguments, home), home, os.path.realpath(here))
    for folder in [here, *sys.path]:
        if scripts := list(module_files(os.path.realpath(folder), f"{name}.__main__")):
            return Program(scripts[::-1], Project(here), os.path.realpath(folder))
    return Program([], Project(here))


def _given_to_runner(arguments: Sequence[str], home: Project) -> list[str]:
    """The files and modules that the arguments name, or else the tests of the project."""
    here = os.path.realpath(os.getcwd())
    named = []
    for argument in arguments:
        path = os.path.realpath(argument.partition("::")[0])
        if path.endswith(".py") and os.path.isfile(path):
            named.append(path)
        elif re.fullmatch(r"\w[\w.]*", argument) and not os.path.isdir(path):
            named += module_files(here, argument)
    return named or [path for path in home.nearby_files if path.endswith(".py") and home.is_test(path)]
