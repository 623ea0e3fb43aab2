"""Gives Python 2's meaning to modules, classes, functions and exception handlers."""

import ast

from stillflow.compat.python2.runtime.classes import OLD_METHODS
from stillflow.compat.python2.runtime.importing import IMPLICIT_IMPORTS
from stillflow.compat.python2.translation.nodes import (
    assign,
    bound_names,
    call_helper,
    helper,
    load,
    prepend,
    store,
)


class Statements(ast.NodeTransformer):
    def __init__(self, patterns: dict[str, str], *, implicit_imports: bool) -> None:
        self._patterns = patterns
        self._implicit_imports = implicit_imports
        self._module_has_metaclass = False
        self._scope: ast.AST | None = None
        self._globals: list[str] = []

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self._module_has_metaclass = "__metaclass__" in bound_names(node.body)
        self._visit_scope(node)
        if self._implicit_imports and any(isinstance(part, ast.Import | ast.ImportFrom) for part in ast.walk(node)):
            prepend(node.body, [assign(store(IMPLICIT_IMPORTS), ast.Constant(True), node.body[0])])
        return node

    def _visit_scope(self, node: ast.Module | ast.ClassDef | ast.FunctionDef) -> None:
        outer = self._scope, self._globals
        self._scope, self._globals = node, []
        self.generic_visit(node)
        if self._globals:  # Python 2 allows the declaration after the name's first use.
            prepend(node.body, [ast.copy_location(ast.Global(self._globals), node.body[0])])
        self._scope, self._globals = outer

    def visit_Global(self, node: ast.Global) -> ast.AST:
        self._globals += node.names
        return ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        if node.names[0].name != "*" or isinstance(self._scope, ast.Module):
            return node
        # Python 3 allows this only for a whole module, so that is where the names go.
        arguments = ast.Constant(ast.unparse(node)), ast.Call(load("globals"), [], [])
        return ast.copy_location(ast.Expr(call_helper("execute", *arguments, at=node)), node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        names = bound_names(node.body)
        self._visit_scope(node)
        if "__metaclass__" in names:
            node.keywords.append(ast.keyword("metaclass", helper("build_with_metaclass")))
        elif self._module_has_metaclass and not node.bases:
            lookup = ast.Attribute(ast.Call(load("globals"), [], []), "get", ast.Load())
            node.keywords.append(
                ast.keyword("metaclass", ast.Call(lookup, [ast.Constant("__metaclass__"), load("type")], []))
            )
        if names & OLD_METHODS:
            own_hash = ast.Constant("__hash__" in names)
            node.decorator_list.append(call_helper("with_old_methods", own_hash, at=node))
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self._visit_scope(node)
        unpacking = [
            assign(self._target(parameter.arg, parameter), load(parameter.arg), parameter)
            for parameter in node.args.args
            if parameter.arg in self._patterns
        ]
        prepend(node.body, unpacking)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        self.generic_visit(node)
        loops = [
            ast.comprehension(self._target(parameter.arg, node), ast.List([load(parameter.arg)], ast.Load()), [], 0)
            for parameter in node.args.args
            if parameter.arg in self._patterns
        ]
        if loops:  # Only a comprehension can unpack inside an expression.
            node.body = ast.Subscript(ast.ListComp(node.body, loops), ast.Constant(0), ast.Load())
        return node

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        """Python 3 deletes the handler's variable at its end, so the program gets a copy."""
        self.generic_visit(node)
        if node.name:
            target = self._target(node.name, node) if node.name in self._patterns else store(node.name)
            node.name = "__caught__"
            value: ast.expr = load(node.name)
            if isinstance(target, ast.Tuple | ast.List):
                value = ast.Attribute(value, "args", ast.Load())
            node.body.insert(0, assign(target, value, node))
        return node

    def _target(self, name: str, at: ast.AST) -> ast.expr:
        statement = ast.parse(f"{self._patterns[name]} = 0").body[0]
        assert isinstance(statement, ast.Assign)
        for part in ast.walk(statement):
            ast.copy_location(part, at)
        return statement.targets[0]
