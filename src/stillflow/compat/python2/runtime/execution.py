"""`exec`, `eval`, `execfile` and `compile` on Python 2 source."""

import __future__

import ast
import builtins
import functools
import sys
from types import CodeType, FrameType
from typing import Any

_FUTURES = ("absolute_import", "division", "print_function", "unicode_literals")


def execute(code: Any, globals: Any = None, locals: Any = None) -> None:
    if isinstance(code, tuple):  # `exec(code, namespace)` is the statement with a tuple.
        code, globals, locals = (*code, None)[:3]
    caller = sys._getframe(1)
    if hasattr(code, "read"):
        code = _compiled(code.read(), str(getattr(code, "name", "<string>")), "exec", _futures(caller))
    _run(code, "exec", caller, globals, locals)
    if globals is None and sys.version_info < (3, 13):
        import ctypes

        # The statement could assign to a function's variables. From 3.13 on, `f_locals` does that itself.
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(caller), 0)


def evaluate(source: Any, globals: Any = None, locals: Any = None) -> Any:
    return _run(source, "eval", sys._getframe(1), globals, locals)


def execfile(filename: str, globals: Any = None, locals: Any = None) -> None:
    caller = sys._getframe(1)
    with open(filename, "rb") as file:
        code = _compiled(file.read(), filename, "exec", _futures(caller))
    _run(code, "exec", caller, globals, locals)


def compile_source(source: Any, filename: str, mode: str, flags: int = 0, dont_inherit: bool = False) -> Any:
    if not isinstance(source, str | bytes) or flags & ast.PyCF_ONLY_AST:
        return compile(source, filename, mode, flags, dont_inherit=True)
    futures = () if dont_inherit else _futures(sys._getframe(1))
    asked = tuple(name for name in _FUTURES if flags & getattr(__future__, name).compiler_flag)
    return _compiled(source, filename, mode, futures + asked)


def _futures(caller: FrameType) -> tuple[str, ...]:
    """Code that is compiled at run time inherits its caller's `__future__` imports."""
    return tuple(name for name in _FUTURES if caller.f_globals.get(name) is getattr(__future__, name))


def _run(code: Any, mode: str, caller: FrameType, globals: Any, locals: Any) -> Any:
    if isinstance(code, str | bytes):
        code = _compiled(code, "<string>", mode, _futures(caller))
    if globals is None:
        globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
    given = globals.get("__builtins__")
    if "__builtins__" not in globals or given is builtins or given is vars(builtins):
        globals["__builtins__"] = caller.f_builtins
    elif not given or (isinstance(given, dict) and "__python2__" not in given):
        helpers = {name: value for name, value in caller.f_builtins.items() if name == "__python2__" or "@" in name}
        globals["__builtins__"] = (given or {}) | helpers
    return eval(code, globals, locals)


@functools.lru_cache(maxsize=256)
def _compiled(source: str | bytes, filename: str, mode: str, futures: tuple[str, ...]) -> CodeType:
    from stillflow.compat.old_code.compiler import compile_tree
    from stillflow.compat.python2.translation.pipeline import translate

    try:
        tree: Any = translate(source, filename, mode, futures)
    except SyntaxError as error:
        try:
            return compile(source, filename, mode, dont_inherit=True)
        except SyntaxError:
            raise error from None
    if mode == "eval":
        tree = ast.Expression(tree.body[0].value)
    elif mode == "single":
        tree = ast.Interactive(tree.body)
    return compile_tree(tree, filename, mode)
