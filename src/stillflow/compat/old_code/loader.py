"""Makes `import` and `runpy` load old files through our compiler."""

import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from stillflow.compat.old_code import compiler, ownership, settings


class OldCodeLoader(SourceFileLoader):
    """Neither reads nor writes `__pycache__`, which plain Python shares."""

    def __init__(self, fullname: str, path: str, python: int | None = None) -> None:
        super().__init__(fullname, path)
        self.python = python or ownership.python_of(path) or 3
        if self.python == 2 and compiler.needs_python3(path):
            self.python = 3

    def get_code(self, fullname: str | None) -> CodeType:
        return compiler.compile_file(self.get_data(self.path), str(self.path), self.python)

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        # The inherited `exec_module` is kept, since Python leaves its frames out of tracebacks.
        module = ModuleType(spec.name)
        compiler.prepare(vars(module), self.python)
        return module


class OldCodeFinder:
    """Stands just before Python's own path finder, and swaps the loader of the old files that the rest find."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders: list[Any] = sys.meta_path
        for finder in finders[finders.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return claim(spec)
        return None


def claim(spec: ModuleSpec) -> ModuleSpec:
    if type(spec.loader) is SourceFileLoader and (python := ownership.python_of(spec.loader.path)):
        spec.loader = OldCodeLoader(spec.name, spec.loader.path, python)
    return spec


def run_script(path: str, main: ModuleType) -> None:
    loader = OldCodeLoader("__main__", path, settings.get().python if ownership.python_of(path) is None else None)
    code = loader.get_code("__main__")
    vars(main).update(__file__=path, __cached__=None, __loader__=loader)
    compiler.prepare(vars(main), loader.python)
    exec(code, vars(main))


_FINDER = OldCodeFinder()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _FINDER)
        _hook_runpy(runpy)


def _hook_runpy(module: Any) -> None:
    """runpy has no public hook, and `multiprocessing` starts a spawned child's main script through it."""
    read, run = module._get_code_from_file, module._run_code

    def get_code_from_file(*arguments: Any) -> Any:
        path = str(arguments[-1])
        python = None if path.endswith(".pyc") else ownership.python_of(path)
        if python is None:
            return read(*arguments)
        code = OldCodeLoader("__main__", path, python).get_code(None)
        return code if len(arguments) == 1 else (code, path)  # Both forms occur among the supported Pythons.

    def run_code(code: CodeType, namespace: dict[str, Any], *arguments: Any, **options: Any) -> Any:
        compiler.prepare(namespace, compiler.compiled.get(code.co_filename))
        return run(code, namespace, *arguments, **options)

    module._get_code_from_file, module._run_code = get_code_from_file, run_code
