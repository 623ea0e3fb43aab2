"""Finds a function's source, and compiles it anew with its own globals and closure.

A function that cannot be converted runs as it is. If it then tests a tensor, the tensor raises.
"""

import ast
import copy
import functools
import importlib
import linecache
import sys
import types
from collections.abc import Callable, Set
from typing import Any

from stillflow.api.autograph import builtin_overloads, statements
from stillflow.api.autograph.names import filled
from stillflow.graph import hooks
from stillflow.graph.errors import NotInStillflowError

_NEVER_CONVERTED = frozenset({"stillflow", "numpy", "scipy", "pandas", "absl", "six", "decorator", "wrapt"})
_NOT_FOLLOWED = _NEVER_CONVERTED | {"tensorflow_probability"}  # It is large, and says so where it needs converting.


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    if func is None:
        return do_not_convert
    return functools.wraps(func)(lambda *args, **kwargs: func(*args, **kwargs))


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Any:
    """What it calls is always converted too, which changes nothing that would have run without."""
    if experimental_optional_features:
        raise NotInStillflowError("AutoGraph's optional features")
    return converted(entity, _NEVER_CONVERTED)


def convert(recursive: bool = False, optional_features: Any = None) -> Callable[[Callable[..., Any]], Any]:
    return lambda function: to_graph(function, recursive, optional_features)


def converted(function: Any, left_alone: Set[str] = _NOT_FOLLOWED) -> Any:
    if isinstance(function, types.MethodType):
        return types.MethodType(converted(function.__func__, left_alone), function.__self__)
    if isinstance(function, functools.partial):
        return functools.partial(converted(function.func), *function.args, **function.keywords)
    if not isinstance(function, types.FunctionType):
        call = type(function).__call__ if callable(function) else None
        if isinstance(call, types.FunctionType) and converted(call) is not call:
            return types.MethodType(converted(call), function)
        return builtin_overloads.BY_IDENTITY.get(id(function), function)
    package = function.__globals__.get("__name__", "").partition(".")[0]
    if package in left_alone or package in sys.stdlib_module_names or "_autograph" in function.__code__.co_freevars:
        return function
    code = _converted_code(function.__code__, function.__code__.co_filename)
    if code is None:
        return function
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
    cells["_autograph"] = types.CellType(importlib.import_module(f"{__package__}.operators"))
    closure = tuple(cells[name] for name in code.co_freevars)
    twin = types.FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


@functools.lru_cache(4096)
def _converted_code(code: types.CodeType, filename: str) -> types.CodeType | None:
    module, functions = _parsed("".join(linecache.getlines(filename)), filename)
    found = [node for node in functions if _is_source_of(node, code)]
    if len(found) != 1 or not statements.can_rewrite(found[0]):
        return None
    *outer, _ = code.co_qualname.split(".")
    classes = [name for name, following in zip(outer, [*outer[1:], ""]) if "<locals>" not in (name, following)]
    class_name = classes[-1] if classes else ""
    function = statements.rewrite(copy.deepcopy(found[0]), class_name)
    # This is never run. It gives the function its free variables, its private names and its libraries.
    header = f"def _maker({', '.join([*code.co_freevars, '_autograph'])}):"
    if isinstance(function, ast.Lambda):
        maker = filled(f"{header} return FUNCTION", function, FUNCTION=function)
    else:
        function.name, function.decorator_list = "_converted", []
        maker = filled(f"{header} FUNCTION", function, FUNCTION=[function])
    body = filled(f"class {class_name}: MAKER", function, MAKER=maker) if class_name else maker
    imports = [copy.deepcopy(node) for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    compiled = hooks.compile_like_file(ast.fix_missing_locations(ast.Module(imports + body, [])), filename)
    for _ in range(3 if class_name else 2):
        compiled = [each for each in compiled.co_consts if isinstance(each, types.CodeType)][-1]
    return compiled.replace(co_name=code.co_name, co_qualname=code.co_qualname)


@functools.lru_cache(16)
def _parsed(source: str, filename: str) -> tuple[ast.Module, list[ast.FunctionDef | ast.Lambda]]:
    try:
        module = hooks.parse_like_file(source, filename)
    except SyntaxError:
        module = ast.Module([], [])
    return module, [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _is_source_of(node: ast.FunctionDef | ast.Lambda, code: types.CodeType) -> bool:
    if getattr(node, "name", "<lambda>") != code.co_name:
        return False
    first_line = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    parameters = [each.arg for each in node.args.posonlyargs + node.args.args]
    return first_line == code.co_firstlineno and parameters == list(code.co_varnames[: code.co_argcount])
