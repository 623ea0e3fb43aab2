"""Parses Python 2's syntax with fissix."""

import functools
import importlib
import tempfile
from typing import Any

import appdirs


def _import_fissix() -> Any:
    """fissix fails to import unless it can store its grammar tables, so it is given a folder that is writable."""
    user_cache_dir = appdirs.user_cache_dir
    with tempfile.TemporaryDirectory() as folder:
        appdirs.user_cache_dir = lambda *_, **__: folder
        try:
            importlib.import_module("fissix.pygram")
        finally:
            appdirs.user_cache_dir = user_cache_dir
    return importlib.import_module("fissix")


_fissix = _import_fissix()
token = _fissix.pgen2.token

type_name = _fissix.pytree.type_repr


def parse(text: str, filename: str, *, print_function: bool) -> Any:
    """A tree that keeps every character of the text, which must end with a newline."""
    driver = _fissix.pgen2.driver.Driver(_grammar(print_function), convert=_fissix.pytree.convert)
    try:
        return driver.parse_string(text)
    except _fissix.pgen2.parse.ParseError as error:
        message, (line, column) = "invalid syntax", error.context[1]
    except _fissix.pgen2.tokenize.TokenError as error:
        message, (line, column) = error.args
    except IndentationError as error:
        error.filename = filename
        raise
    lines = text.rstrip("\n").split("\n")
    line = min(line, len(lines))
    raise SyntaxError(message, (filename, line, column + 1, lines[line - 1]))


@functools.cache
def _grammar(print_function: bool) -> Any:
    grammar = _fissix.pygram.python_grammar.copy()
    del grammar.keywords["nonlocal"]
    if print_function:
        del grammar.keywords["print"]
    return grammar
