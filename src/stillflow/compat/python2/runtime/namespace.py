"""The built-in names of Python 2 code, and among them `__python2__`, which holds the translator's helpers."""

import ast
import builtins
import functools
import importlib
import sys
from types import ModuleType
from typing import Any

from stillflow.compat.python2.runtime import (
    arithmetic,
    attributes,
    byte_strings,
    classes,
    conversions,
    exceptions,
    execution,
    files,
    importing,
    ordering,
    printing,
    sequences,
)

_HELPERS = ModuleType("__python2__")
vars(_HELPERS).update(
    ByteString=byte_strings.ByteString,
    DividedOwner=arithmetic.DividedOwner,
    Printer=printing.Printer,
    adopt=byte_strings.adopt,
    adopt_all=byte_strings.adopt_all,
    attribute=attributes.attribute,
    build_with_metaclass=classes.build_with_metaclass,
    comparable_to_text=byte_strings.comparable_to_text,
    conversion=conversions.conversion,
    divide=arithmetic.divide,
    divide_in_place=arithmetic.divide_in_place,
    exception=exceptions.exception,
    execute=execution.execute,
    greater=ordering.greater,
    greater_equal=ordering.greater_equal,
    interpolate=conversions.interpolate,
    less=ordering.less,
    less_equal=ordering.less_equal,
    listed=sequences.listed,
    orderable=ordering.orderable,
    representation=conversions.representation,
    with_old_methods=classes.with_old_methods,
)


def _is_instance(value: Any, kinds: Any) -> bool:
    if isinstance(value, kinds):
        return True
    if isinstance(value, bytes):
        return isinstance(conversions.NOT_UNICODE, kinds)
    return type(value).__name__ == "int64" and isinstance(0, kinds)  # NumPy's was a subclass of `int`.


def _input(*prompt: Any) -> Any:
    """Python 2 evaluated the line, but a program that sees `sys.version_info` say 3 expects it as it is."""
    line = input(*prompt)
    try:
        return ast.literal_eval(line)
    except (ValueError, SyntaxError):
        return line


def _reload(module: ModuleType) -> ModuleType:
    # A view of a standard module has no source. `reload(sys)` was only the way to `setdefaultencoding`.
    return importlib.reload(module) if sys.modules.get(module.__name__) is module else module


BUILTINS: dict[str, object] = {
    "__import__": importing.importer(builtins.__import__),
    "__python2__": _HELPERS,
    "StandardError": Exception,
    "apply": lambda function, arguments=(), options=None: function(*arguments, **(options or {})),
    "basestring": (str, bytes),
    "buffer": lambda data, offset=0, size=None: byte_strings.ByteString(byte_strings.to_bytes(data))[offset:][:size],
    "chr": conversions.character,
    "cmp": ordering.cmp,
    "compile": execution.compile_source,
    "eval": execution.evaluate,
    "execfile": execution.execfile,
    "file": files.file,
    "filter": sequences.list_filter,
    "getattr": attributes.get_attribute,
    "hasattr": attributes.has_attribute,
    "input": _input,
    "intern": byte_strings.on_text(sys.intern),
    "isinstance": _is_instance,
    "long": int,
    "map": sequences.list_map,
    "max": ordering.maximum,
    "min": ordering.minimum,
    "open": files.open_file,
    "ord": conversions.ordinal,
    "print": printing.print_function,
    "range": sequences.list_range,
    "raw_input": input,
    "reduce": functools.reduce,
    "reload": _reload,
    "round": arithmetic.round_away,
    "sorted": ordering.sorted,
    "unichr": chr,
    "unicode": conversions.unicode,
    "xrange": range,
    "zip": sequences.list_zip,
}
