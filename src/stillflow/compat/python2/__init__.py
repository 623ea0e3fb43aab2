"""Runs Python 2 code on Python 3 (docs/python2.md).

`translation` turns source into a Python 3 syntax tree. What syntax alone cannot settle, such as what `/` does, the
tree leaves to the helpers in `runtime`, which it reaches through the built-in name `__python2__`.
Each is imported only when needed: a program whose translation is cached never loads the translator.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import ast


def translate(source: bytes | str, filename: str) -> ast.Module:
    """A Python 3 tree with the meaning and line numbers of the source. Raises SyntaxError if it is not Python 2."""
    from stillflow.compat.python2.translation import pipeline

    return pipeline.translate(source, filename)


def parse(source: bytes | str, filename: str) -> ast.Module:
    """A tree to read, not to run: calls, attributes and operators are as the source has them."""
    from stillflow.compat.python2.translation import pipeline

    return pipeline.parse(source, filename).tree


def extra_builtins() -> dict[str, object]:
    """The built-in names that translated code needs on top of Python 3's."""
    from stillflow.compat.python2.runtime import namespace

    return dict(namespace.BUILTINS)
