"""Rewrites a function so that each block of an `if`, `while` or `for` is a function, given to an operator."""

import ast
from typing import Any

from stillflow.api.autograph import names
from stillflow.api.autograph.jumps import FLAGS, Jumps, has_jumps
from stillflow.api.autograph.names import filled, in_scope

_SEE_THEIR_FRAME = {"locals", "vars", "eval", "exec", "dir"}


def can_rewrite(function: ast.AST) -> bool:
    if isinstance(function, ast.Lambda):
        nodes = list(in_scope([function.body]))
    else:
        nodes = list(in_scope(function.body)) if isinstance(function, ast.FunctionDef) else [ast.Yield()]
    return not any(
        isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Call) and getattr(node.func, "id", "") in _SEE_THEIR_FRAME and len(node.args) < 2)
        or (isinstance(node, ast.Try) and has_jumps(node.finalbody))
        for node in nodes
    )


def rewrite(function: Any, class_name: str) -> Any:
    if isinstance(function, ast.Lambda):
        function.body = _Rewriter(function, class_name, {}).visit(function.body)
        return function
    jumps = Jumps()
    rewriter = _Rewriter(function, class_name, jumps.stop_flags)
    body = jumps.rewrite(function)
    # An annotation makes a name the function's own, though only its blocks assign it.
    owned = [f"{name}: object" for name in sorted(names.written(body) - rewriter.declared.keys())]
    declarations = [f"{keyword} {name}" for name, keyword in rewriter.declared.items()]
    function.body = filled("\n".join([*declarations, *owned, "BODY"]), function, BODY=rewriter.block(body))
    return function


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: Any, class_name: str, stop_flags: dict[ast.AST, str]) -> None:
        self._class_name, self._stop_flags = class_name, stop_flags
        self._self = [argument.arg for argument in function.args.posonlyargs + function.args.args][:1]
        self._last_reads = names.last_reads(function)
        self.declared = {
            name: type(node).__name__.lower()
            for node in in_scope(ast.iter_child_nodes(function))
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined]

    def _function(self, header: str, statements: list[ast.stmt], at: ast.AST) -> list[ast.stmt]:
        shared = [f"{self.declared.get(name, 'nonlocal')} {name}" for name in sorted(names.written(statements))]
        return filled(f"def {header}:\n " + "\n ".join([*shared, "BODY"]), at, BODY=self.block(statements))

    def _places(self, nodes: list[Any], scratch: frozenset[str] = frozenset()) -> str:
        """The source of a function that lists where these nodes store."""
        places = [f"_autograph.Name(lambda: {name}, {name in scratch})" for name in sorted(names.written(nodes))]
        for part in names.written_parts(nodes):
            if isinstance(part, ast.Subscript):
                kind, key = "Item", ast.unparse(part.slice)
            else:
                is_private = self._class_name and part.attr.startswith("__") and not part.attr.endswith("__")
                kind, key = "Attribute", repr(f"_{self._class_name.lstrip('_')}" * bool(is_private) + part.attr)
            places.append(f"_autograph.{kind}(lambda: ({ast.unparse(part.value)}, ({key})))")
        return f"lambda: [{', '.join(places)}]"

    def _loop_places(self, node: Any, turn: list[ast.stmt], test: list[Any]) -> str:
        fresh = names.written_before_read(turn) - names.mentioned(*test) - self.declared.keys()
        fresh = {name for name in fresh if not name.startswith(FLAGS)}
        scratch = frozenset(name for name in fresh if self._last_reads.get(name, 0) <= node.end_lineno)
        return self._places([*turn, *test], scratch)

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        places = self._places(node.body + node.orelse)
        sides = self._function("_then()", node.body, node) + self._function("_else()", node.orelse, node)
        return sides + filled(f"_autograph.if_(TEST, _then, _else, {places})", node, TEST=self.visit(node.test))

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        places = self._loop_places(node, node.body, [node.test])
        flag = self._stop_flags.get(node)
        test = filled(f"return not {flag} and TEST" if flag else "return TEST", node, TEST=node.test)
        functions = self._function("_test()", test, node) + self._function("_turn()", node.body, node)
        return functions + filled(f"_autograph.while_(_test, _turn, {places})", node)

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        turn = [ast.copy_location(ast.Assign([node.target], ast.Name("_item", ast.Load())), node), *node.body]
        places = self._loop_places(node, turn, [])
        call = f"_autograph.for_(ITEMS, lambda: {self._stop_flags.get(node, False)}, _turn, {places})"
        return self._function("_turn(_item)", turn, node) + filled(call, node, ITEMS=self.visit(node.iter))

    def _expression(self, template: str, at: ast.expr, **holes: ast.expr) -> ast.expr:
        """Its parts go into lambdas, from which an assignment would not get out."""
        if any(isinstance(each, ast.NamedExpr) for each in ast.walk(at)):
            return self.generic_visit(at)  # type: ignore[return-value]
        (statement,) = filled(template, at, **{name: self.visit(part) for name, part in holes.items()})
        return statement.value  # type: ignore[attr-defined]

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        first, *others = node.values
        rest = others[0] if len(others) == 1 else ast.copy_location(ast.BoolOp(node.op, others), node)
        return self._expression(f"_autograph.{type(node.op).__name__.lower()}_(A, lambda: B)", node, A=first, B=rest)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return self._expression("_autograph.not_(A)", node, A=node.operand)
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        template = "_autograph.choose(TEST, lambda: A, lambda: B)"
        return self._expression(template, node, TEST=node.test, A=node.body, B=node.orelse)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "super" and not node.args and self._self:
            return self._expression(f"super(__class__, {self._self[0]})", node)
        self.generic_visit(node)
        node.func = filled("_autograph.converted(F)", node, F=node.func)[0].value  # type: ignore[attr-defined]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Pass() if node.value is None else ast.Assign([node.target], self.visit(node.value))
        return ast.copy_location(plain, node)

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)

    visit_Nonlocal = visit_Global

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return rewrite(node, self._class_name) if can_rewrite(node) else node

    visit_Lambda = visit_AsyncFunctionDef = visit_ClassDef = visit_FunctionDef
