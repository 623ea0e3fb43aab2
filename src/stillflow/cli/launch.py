"""Starts a program in this process the way `python` starts one."""

import builtins
import os
import runpy
import sys
from importlib.machinery import SourcelessFileLoader
from types import ModuleType

from stillflow.compat import old_code
from stillflow.compat.old_code import loader

# The interpreter's own entry for `-m`. The public `run_module` takes `__main__` away again when the code returns,
# while threads and exit handlers still need it.
_run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def run_module(name: str, arguments: list[str]) -> None:
    become_program(["-m", *arguments], os.getcwd())
    _run_module_as_main(name)


def run_path(path: str, arguments: list[str]) -> None:
    full_path = os.getcwd() if path == "." else os.path.join(os.getcwd(), path)
    if _is_importable_from(full_path):
        become_program([path, *arguments], None)
        sys.path.insert(0, full_path)
        _run_module_as_main("__main__", alter_argv=False)
    else:
        main = become_program([path, *arguments], os.path.dirname(os.path.realpath(path)))
        _run_script(full_path, main)


def _is_importable_from(path: str) -> bool:
    """Whether the path is a folder or a zip file."""
    for hook in sys.path_hooks:
        try:
            hook(path)
        except ImportError:
            continue
        return True
    return False


def become_program(argv: list[str], import_folder: str | None) -> ModuleType:
    """Replaces the launcher's arguments, first import folder and `__main__` with the program's."""
    if not old_code.is_active():
        old_code.activate([import_folder or argv[0]])
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        sys.path[:1] = [] if import_folder is None else [import_folder]
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    return main


def _run_script(path: str, main: ModuleType) -> None:
    try:
        open(path, "rb").close()
    except OSError as error:
        print(f"stillflow: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        sys.exit(2)
    if path.endswith(".pyc"):
        compiled = SourcelessFileLoader("__main__", path)
        vars(main).update(__file__=path, __cached__=None, __loader__=compiled)
        exec(compiled.get_code("__main__"), vars(main))  # type: ignore[arg-type]
    else:
        loader.run_script(path, main)
