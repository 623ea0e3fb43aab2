"""Compiles old source, and prepares the namespace that it runs in."""

import builtins
import warnings
from types import CodeType
from typing import Any

from stillflow.compat.old_code import cache

# The Python of each file that was compiled as old code, by the name that its frames carry.
compiled: dict[str, int] = {}
_python2_builtins: dict[str, Any] = {}


def compile_file(source: bytes, filename: str, python: int) -> CodeType:
    compiled[filename] = python

    def compile_quietly() -> CodeType:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # `x is 1` drew none in its day.
            return _compile_module(source, filename, python)

    return cache.remembered(("code", source, filename, python), compile_quietly)


def needs_python3(path: str) -> bool:
    """Whether a file of a Python 2 program parses only as Python 3."""

    def compiles(python: int) -> bool:
        try:
            return bool(compile_file(source, str(path), python))
        except SyntaxError:
            return False

    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError:  # The loader reports it.
        return False
    return cache.remembered(("needs Python 3", source), lambda: not compiles(2) and compiles(3))


def compile_tree(tree: Any, filename: str, mode: str = "exec", flags: int = 0, optimize: int = -1) -> CodeType:
    """Compiles parsed old code, changing the tree."""
    from stillflow.compat.old_code import source_pass

    return compile(source_pass.rewrite(tree), filename, mode, flags, dont_inherit=True, optimize=optimize)


def prepare(namespace: dict[str, Any], python: int | None) -> None:
    """Python 2 code has built-ins of its own. Python 3 code shares everyone's."""
    if python == 2:
        from stillflow.compat import python2

        if not _python2_builtins:
            _python2_builtins.update(python2.extra_builtins())
        for name, value in list(vars(builtins).items()):
            _python2_builtins.setdefault(name, value)
        namespace["__builtins__"] = _python2_builtins


def _compile_module(source: bytes, filename: str, python: int) -> CodeType:
    import ast

    from stillflow.compat.old_code import old_protoc

    if filename.endswith("_pb2.py") and old_protoc.wrote(source):
        return compile(old_protoc.modernize(source, filename), filename, "exec", dont_inherit=True)
    if python == 2:
        from stillflow.compat import python2

        return compile_tree(python2.translate(source, filename), filename)
    try:
        return compile_tree(compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True), filename)
    except RecursionError:
        warnings.warn(f"{filename} nests too deeply to be given old library behaviour", stacklevel=1)
        return compile(source, filename, "exec", dont_inherit=True)
