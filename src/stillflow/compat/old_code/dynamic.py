"""The ways besides `import` in which old code brings in more code: `exec` and its kin, `imp`, `importlib`."""

import builtins
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import CodeType, FrameType, ModuleType
from typing import Any

from stillflow.compat.old_code import compiler, loader
from stillflow.compat.old_libraries import lookup, standard_library

_ONLY_AST = 0x400
_FUTURE_ANNOTATIONS = 0x1000000


def old_builtin(function: Any) -> Any:
    """The old form of a built-in. Whatever else a program has bound to the name stays as it is."""
    return _OLD_BUILTINS.get(id(function), function)


def _compile(
    source: Any, filename: Any, mode: str, flags: int = 0, dont_inherit: bool = False, optimize: int = -1
) -> Any:
    if flags & _ONLY_AST or not isinstance(source, str | bytes):
        return compile(source, filename, mode, flags, dont_inherit, optimize)
    if not dont_inherit:
        flags |= sys._getframe(1).f_code.co_flags & _FUTURE_ANNOTATIONS
    code = compile(source, filename, mode, flags, True, optimize)
    if not code.co_names and not any(isinstance(constant, CodeType) for constant in code.co_consts):
        return code  # Programs read their data with `eval`, a line at a time.
    tree = compile(source, filename, mode, flags | _ONLY_AST, True)
    return compiler.compile_tree(tree, filename, mode, flags, optimize)


def _exec(source: Any, /, globals: Any = None, locals: Any = None, **options: Any) -> None:
    exec(*_prepared(source, "exec", globals, locals, sys._getframe(1)), **options)


def _eval(source: Any, /, globals: Any = None, locals: Any = None) -> Any:
    text = source.lstrip(" \t") if isinstance(source, str) else source
    return eval(*_prepared(text, "eval", globals, locals, sys._getframe(1)))


def _prepared(source: Any, mode: str, globals: Any, locals: Any, caller: FrameType) -> tuple[Any, Any, Any]:
    if globals is None:
        globals, locals = caller.f_globals, caller.f_locals if locals is None else locals
    visible = globals.setdefault("__builtins__", caller.f_builtins)
    has_helpers = visible is builtins or (isinstance(visible, dict) and "@type" in visible)
    if has_helpers and isinstance(source, str | bytes):
        source = _compile(source, "<string>", mode)
    return source, globals, locals


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    try:
        return lookup.attribute(owner, name)
    except AttributeError:
        return getattr(owner, name, *default)


def _hasattr(owner: Any, name: str) -> bool:
    return _getattr(owner, name, _hasattr) is not _hasattr


def load_source(name: str, pathname: str, file: Any = None) -> ModuleType:
    source_loader = loader.OldCodeLoader(name, str(pathname))
    spec = importlib.util.spec_from_file_location(name, pathname, loader=source_loader)
    assert spec is not None
    is_new = name not in sys.modules
    module = sys.modules.setdefault(name, importlib.util.module_from_spec(spec))
    vars(module).update(__file__=spec.origin, __spec__=spec, __loader__=source_loader)
    compiler.prepare(vars(module), source_loader.python)
    source = source_loader.get_data(str(pathname)) if file is None else _read_bytes(file)
    try:
        exec(compiler.compile_file(source, str(pathname), source_loader.python), vars(module))
    except BaseException:
        if is_new:
            del sys.modules[name]
        raise
    return sys.modules[name]


def _read_bytes(file: Any) -> bytes:
    content = getattr(file, "buffer", file).read()
    return content.encode() if isinstance(content, str) else content


def spec_from_file_location(*arguments: Any, **options: Any) -> ModuleSpec | None:
    spec = importlib.util.spec_from_file_location(*arguments, **options)
    return spec and loader.claim(spec)


_OLD_BUILTINS = {
    id(open): standard_library.open,
    id(compile): _compile,
    id(exec): _exec,
    id(eval): _eval,
    id(getattr): _getattr,
    id(hasattr): _hasattr,
}
