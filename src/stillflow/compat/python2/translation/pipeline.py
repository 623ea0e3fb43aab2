"""The steps of a translation."""

import ast
import contextlib
import io
import re
import tokenize
import warnings
from collections.abc import Iterator
from importlib.util import decode_source
from typing import NamedTuple

from stillflow.compat.python2.translation import python3_syntax
from stillflow.compat.python2.translation.comprehensions import rewrite_comprehensions
from stillflow.compat.python2.translation.expressions import Expressions
from stillflow.compat.python2.translation.statements import Statements

# Escapes that mean something else in a Python 2 `str`: code points, and bytes past ASCII.
_CHANGED_ESCAPE = re.compile(r"\\([uUN]|x[89a-fA-F]|[23][0-7][0-7])")


class Parsed(NamedTuple):
    tree: ast.Module
    futures: set[str]
    patterns: dict[str, str]  # See `Respeller`.


def parse(source: bytes | str, filename: str, inherited_futures: tuple[str, ...] = ()) -> Parsed:
    text, encoding = _decode(source, filename)
    text += "\n"
    futures = _futures(text) | set(inherited_futures)
    with _limited_depth(filename), warnings.catch_warnings(action="ignore"):  # Python 2 had nothing against "\d".
        tree = _parse_if_same(text, encoding, futures)
        patterns: dict[str, str] = {}
        if tree is None:
            tree, patterns = _parse_respelled(text, filename, encoding, futures)
    python3_syntax.refuse(tree, filename)
    return Parsed(tree, futures, patterns)


def translate(
    source: bytes | str, filename: str, mode: str = "exec", inherited_futures: tuple[str, ...] = ()
) -> ast.Module:
    """With the mode "eval", the source is an expression, and the module's only statement holds it."""
    is_expression = mode == "eval"
    tree, futures, patterns = parse(source.lstrip() if is_expression else source, filename, inherited_futures)
    if is_expression and not (len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr)):
        raise SyntaxError("invalid syntax", (filename, 1, None, None))
    with _limited_depth(filename):
        if not is_expression:
            rewrite_comprehensions(tree)
        Statements(patterns, implicit_imports="absolute_import" not in futures).visit(tree)
        Expressions(classic_division="division" not in futures).visit(tree)
        return ast.fix_missing_locations(tree)


@contextlib.contextmanager
def _limited_depth(filename: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        message = "an expression or a chain of `elif` nests too deeply to be translated from Python 2"
        raise RecursionError(f"{filename}: {message}") from None


def _decode(source: bytes | str, filename: str) -> tuple[str, str]:
    if isinstance(source, str):
        return io.StringIO(source, newline=None).read(), "utf-8"
    try:
        return decode_source(source), tokenize.detect_encoding(io.BytesIO(source).readline)[0].removesuffix("-sig")
    except (UnicodeDecodeError, SyntaxError) as error:
        line = source.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SyntaxError(f"cannot decode the file: {error}", (filename, line, None, None)) from None


def _futures(text: str) -> set[str]:
    """The names in the `__future__` imports, which must be known before the rest can be parsed."""
    names: set[str] = set()
    if "__future__" not in text:
        return names
    statement: list[str] = []
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.NAME:
                statement.append(token.string)
            elif statement and (token.type == tokenize.NEWLINE or token.string == ";"):
                if statement[:2] == ["from", "__future__"]:
                    names.update(statement[3:])
                elif statement != ["ur"]:  # The prefix of a docstring.
                    break
                statement = []
    except (tokenize.TokenError, SyntaxError):
        pass  # The parser reports it.
    return names


def _parse_if_same(text: str, encoding: str, futures: set[str]) -> ast.Module | None:
    """Python 3's own tree, if it reads the text as Python 2 did. That spares the slow parser."""
    if _CHANGED_ESCAPE.search(text) or not (encoding == "utf-8" or text.isascii()):
        return None
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return None
    statements = {"exec"} if "print_function" in futures else {"exec", "print"}
    return None if any(isinstance(node, ast.Name) and node.id in statements for node in ast.walk(tree)) else tree


def _parse_respelled(text: str, filename: str, encoding: str, futures: set[str]) -> tuple[ast.Module, dict[str, str]]:
    from stillflow.compat.python2.translation.spelling import Respeller

    respeller = Respeller(filename, encoding, futures)
    respelled = respeller.respell(text)
    tree = ast.parse(respelled, filename)
    changed = {
        number for number, (old, new) in enumerate(zip(text.split("\n"), respelled.split("\n")), 1) if old != new
    }
    for node in ast.walk(tree):
        if getattr(node, "lineno", None) in changed or getattr(node, "end_lineno", None) in changed:
            # Tracebacks show the original line, and would mark the wrong part of it.
            node.col_offset = node.end_col_offset = -1  # type: ignore[attr-defined]
    return tree, respeller.patterns
