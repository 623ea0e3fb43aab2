"""Finds the expressions that surely hold no NumPy value, which the source pass can leave at full speed."""

import ast
from collections.abc import Iterator, Set

INDEX, PLAIN = "index", "plain"  # An int or a string; and any value built into Python.

_INDEX_CALLS = frozenset({"len", "int", "str", "ord", "chr", "repr"})
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_DISPLAYS = (ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


class Scope:
    """What is known of the local names of one function. Nothing is known of globals, which anyone can set."""

    def __init__(self, function: ast.FunctionDef | None = None) -> None:
        self._kinds: dict[str, str | None] = {}
        if function is not None:
            self._infer(function)

    def kind(self, node: ast.expr | None) -> str | None:
        match node:
            case None | ast.JoinedStr():
                return INDEX
            case ast.Constant(value):
                return PLAIN if isinstance(value, float | complex) else INDEX
            case ast.Name(name):
                return self._kinds.get(name)
            case ast.Call(ast.Name(name)):
                return INDEX if name in _INDEX_CALLS else PLAIN if name == "float" else None
            case ast.UnaryOp(_, operand):
                return self.kind(operand)
            case ast.BinOp(ast.Constant(str()), ast.Mod()):
                return INDEX
            case ast.BinOp(left, operator, right):
                kind = (last := self.kind(right)) and _weakest({last, self.kind(left)})
                return PLAIN if kind and isinstance(operator, ast.Div | ast.Pow) else kind
        return PLAIN if isinstance(node, _DISPLAYS) else None

    def is_index(self, node: ast.expr | None) -> bool:
        """Whether every release of NumPy reads this subscript alike."""
        match node:
            case ast.Slice(lower, upper, step):
                return all(map(self.is_index, (lower, upper, step)))
            case ast.Tuple(parts):
                return all(map(self.is_index, parts))
        return self.kind(node) == INDEX

    def _infer(self, function: ast.FunctionDef) -> None:
        values: dict[ast.AST, ast.expr] = {}
        bindings: list[tuple[str, ast.expr | None]] = []
        for node in _own_nodes(function):  # A statement comes before its targets.
            match node:
                case ast.Assign(targets, value):
                    values.update(dict.fromkeys(targets, value))
                case ast.AugAssign(target, operator, value):
                    values[target] = ast.BinOp(target, operator, value)
                case ast.For(target, ast.Call(ast.Name("range" | "xrange"))):
                    values[target] = ast.Constant(0)
                case ast.For(ast.Tuple([target, _]), ast.Call(ast.Name("enumerate"))):
                    values[target] = ast.Constant(0)
                case ast.Name(name, ast.Store()):
                    bindings.append((name, values.get(node)))
        self._kinds = dict.fromkeys((name for name, _ in bindings), INDEX)
        self._kinds.update(dict.fromkeys(_bound_otherwise(function)))
        settled = False
        while not settled:
            settled = True
            for name, bound in bindings:
                kind = None if bound is None else _weakest({self._kinds[name], self.kind(bound)})
                if kind != self._kinds[name]:
                    self._kinds[name], settled = kind, False


def _weakest(kinds: Set[str | None]) -> str | None:
    return None if None in kinds else PLAIN if PLAIN in kinds else INDEX


def _own_nodes(function: ast.FunctionDef) -> Iterator[ast.AST]:
    pending: list[ast.AST] = list(function.body)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)


def _bound_otherwise(function: ast.FunctionDef) -> Iterator[str]:
    for node in ast.walk(function):
        match node:
            case ast.arg(name) | ast.MatchAs(name=str(name)) | ast.ExceptHandler(name=str(name)):
                yield name
            case ast.alias(name, alias):
                yield alias or name
            case ast.Global(names) | ast.Nonlocal(names):
                yield from names
