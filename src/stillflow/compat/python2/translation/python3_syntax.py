"""Recognises syntax that Python 2 does not have."""

import ast

from stillflow.compat.python2.translation.nodes import walk_scope

_NEW_NODES = (
    ast.AnnAssign,
    ast.AsyncFor,
    ast.AsyncFunctionDef,
    ast.AsyncWith,
    ast.Await,
    ast.JoinedStr,
    ast.Match,
    ast.NamedExpr,
    ast.Nonlocal,
    ast.TryStar,
    ast.YieldFrom,
)


def refuse(tree: ast.AST, filename: str) -> None:
    for node in ast.walk(tree):
        if _is_new(node):
            raise SyntaxError("this syntax needs Python 3", (filename, getattr(node, "lineno", 1), None, None))


def _is_new(node: ast.AST) -> bool:
    match node:
        case ast.Name() | ast.Constant() | ast.Attribute() | ast.Load():
            return False
        case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult()):
            return True
        case ast.FunctionDef() | ast.Lambda():
            if node.args.kwonlyargs or node.args.posonlyargs:
                return True
            return isinstance(node, ast.FunctionDef) and (node.returns is not None or _yields_and_returns(node))
        case ast.arg():
            return node.annotation is not None
        case ast.ClassDef():
            return bool(node.keywords)
        case ast.Raise():
            return node.cause is not None
        case ast.Tuple() | ast.List() | ast.Set():
            return any(isinstance(element, ast.Starred) for element in node.elts)
        case ast.Dict():
            return None in node.keys
        case ast.Call():
            return any(isinstance(argument, ast.Starred) for argument in node.args[:-1]) or any(
                keyword.arg is None for keyword in node.keywords[:-1]
            )
        case ast.ImportFrom(module="__future__"):
            return any(alias.name in ("annotations", "generator_stop") for alias in node.names)
    return isinstance(node, _NEW_NODES)


def _yields_and_returns(function: ast.FunctionDef) -> bool:
    nodes = list(walk_scope(function.body))
    return any(isinstance(node, ast.Yield) for node in nodes) and any(
        isinstance(node, ast.Return) and node.value for node in nodes
    )
