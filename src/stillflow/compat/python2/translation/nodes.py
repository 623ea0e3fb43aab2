"""Small tools for reading and building syntax trees."""

import ast
from collections.abc import Iterable, Iterator

HELPERS = "__python2__"

_OWN_SCOPE = (ast.FunctionDef, ast.ClassDef, ast.Lambda)


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def helper(name: str) -> ast.expr:
    return ast.Attribute(load(HELPERS), name, ast.Load())


def call_helper(name: str, *arguments: ast.expr, at: ast.AST) -> ast.expr:
    return ast.copy_location(ast.Call(helper(name), list(arguments), []), at)


def assign(target: ast.expr, value: ast.expr, at: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], value), at)


def is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def prepend(body: list[ast.stmt], statements: Iterable[ast.stmt]) -> None:
    """Adds statements as early as they may stand: after the docstring and the `__future__` imports."""
    start = 1 if body and isinstance(body[0], ast.Expr) and is_text(body[0].value) else 0
    while start < len(body) and getattr(body[start], "module", None) == "__future__":
        start += 1
    body[start:start] = statements


def walk_scope(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of one scope. Functions and classes are yielded, but not entered."""
    pending = list(body)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _OWN_SCOPE):
            pending.extend(ast.iter_child_nodes(node))


def bound_names(body: Iterable[ast.AST]) -> set[str]:
    """The names that a scope's statements bind, without the variables of its comprehensions."""
    nodes = list(walk_scope(body))
    loop_variables = {part for node in nodes if isinstance(node, ast.comprehension) for part in ast.walk(node.target)}
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in loop_variables:
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
    return names
