"""One walk over a syntax tree that sorts its nodes and sets fallbacks aside."""

import ast
import re
from collections import defaultdict
from typing import TypeVar, cast

Node = TypeVar("Node", bound=ast.AST)

_ASKS_WHAT_EXISTS = re.compile(r"hasattr|getattr|dir|(is_?)?py(thon)?_?[23]k?|.*version.*", re.IGNORECASE)
_MEANS_IT_IS_ABSENT = {
    "AttributeError", "BaseException", "Exception", "ImportError", "ModuleNotFoundError", "NameError", "TypeError",
    "ValueError",
}  # fmt: skip


class Outline:
    """A fallback is code under a `try`, `hasattr` or version test, which says nothing of what the program needs."""

    def __init__(self, tree: ast.Module) -> None:
        self._plain: dict[type, list[ast.AST]] = defaultdict(list)
        self._fallbacks: dict[type, list[ast.AST]] = defaultdict(list)
        pending: list[tuple[ast.AST, bool]] = [(tree, False)]
        while pending:
            node, is_fallback = pending.pop()
            (self._fallbacks if is_fallback else self._plain)[type(node)].append(node)
            is_fallback = is_fallback or _chooses_by_version(node)
            children = []
            for child in ast.iter_child_nodes(node):
                children.append((child, is_fallback))
                is_fallback = is_fallback or _returns_by_version(child)
            pending += reversed(children)

    def plain(self, kind: type[Node]) -> list[Node]:
        return cast(list[Node], self._plain[kind])

    def every(self, kind: type[Node]) -> list[Node]:
        return cast(list[Node], self._plain[kind] + self._fallbacks[kind])


def dotted(node: ast.AST) -> str:
    """`a.b.c` as text, or "" for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def _words(node: ast.AST) -> set[str]:
    return {getattr(part, "id", None) or getattr(part, "attr", "") for part in ast.walk(node)}


def _chooses_by_version(node: ast.AST) -> bool:
    if isinstance(node, ast.Try):
        return any(not handler.type or _words(handler.type) & _MEANS_IT_IS_ABSENT for handler in node.handlers)
    if isinstance(node, ast.If | ast.IfExp):
        return any(map(_ASKS_WHAT_EXISTS.fullmatch, _words(node.test)))
    if isinstance(node, ast.BoolOp):
        return isinstance(node.values[0], ast.Call) and dotted(node.values[0].func) in ("hasattr", "getattr")
    return False


def _returns_by_version(node: ast.AST) -> bool:
    """Whether the statements that follow this one are its `else`."""
    return isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return) and _chooses_by_version(node)
