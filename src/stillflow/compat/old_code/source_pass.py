"""Rewrites old code so that it meets the libraries as they were.

Rewritten expressions call the built-ins of `helpers.py`, whose names start with `@` and so clash with nothing.
Where it is safe to read an operand twice, a test of its type lets Python's own values skip the call.
"""

import ast
import copy
from typing import Any, TypeVar

from stillflow.compat.old_code import generators
from stillflow.compat.old_code.inference import Scope
from stillflow.compat.old_code.survey import Survey
from stillflow.compat.old_libraries import table

_Node = TypeVar("_Node", bound=ast.AST)

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
}
_CHANGED_BUILTINS = ("open", "exec", "eval", "compile")
# Compilers such as Numba read a function's bytecode, and know nothing of our helpers.
_COMPILING_DECORATORS = ("jit", "njit", "autojit", "vectorize", "guvectorize")
_LEFT_ALONE = ("annotation", "returns", "pattern")


def rewrite(tree: _Node) -> _Node:
    return ast.fix_missing_locations(_Rewriter(Survey(tree)).visit(tree))


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(helper: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_name(f"@{helper}"), list(arguments), [])


def _if_plain(names: list[str], fast: ast.expr, slow: ast.expr) -> ast.expr:
    tests: list[ast.expr] = [ast.Compare(_call("type", _name(name)), [ast.In()], [_name("@plain")]) for name in names]
    return ast.IfExp(tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests), fast, slow)


def _through(helper: str, node: ast.expr) -> ast.expr:
    """Passes a value through a helper that changes only NumPy's."""
    call = _call(helper, node)
    return _if_plain([node.id], node, call) if isinstance(node, ast.Name) else call


def _may_wrap(value: ast.expr) -> bool:
    """Whether this is a literal that some integer types cannot hold."""
    match value:
        case ast.Constant(int(number)):
            return number > 127
    return isinstance(value, ast.UnaryOp)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._scope = Scope()
        self._guarded = False

    def generic_visit(self, node: ast.AST) -> ast.AST:
        kept = {field: getattr(node, field) for field in _LEFT_ALONE if hasattr(node, field)}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        for decorator in node.decorator_list:
            called = decorator.func if isinstance(decorator, ast.Call) else decorator
            if getattr(called, "attr", getattr(called, "id", None)) in _COMPILING_DECORATORS:
                return node
        body, node.body = node.body, []
        self.generic_visit(node)
        node.body = body
        statements: Any = self._visit_in(Scope(node), ast.Module(body, []))
        node.body = statements.body
        generators.end_on_stop_iteration(node)
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        may_stop = generators.may_stop(node)
        self.generic_visit(node)
        return ast.copy_location(_call("until_stopped", node), node) if may_stop else node

    def _visit_unknown_scope(self, node: ast.AST) -> ast.AST:
        return self._visit_in(Scope(), node)

    visit_AsyncFunctionDef = visit_ClassDef = visit_Lambda = _visit_unknown_scope

    def _visit_in(self, scope: Scope, node: ast.AST) -> ast.AST:
        outer, self._scope = self._scope, scope
        self.generic_visit(node)
        self._scope = outer
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        restored = table.names_in(node.module) if node.module and not node.level else ()
        if not restored:
            return node
        statements: list[ast.stmt] = []
        module = ast.Constant(node.module)
        for alias in node.names:
            if alias.name == "*":
                statements.append(ast.Expr(_call("import_all", module)))
            elif alias.name in restored:
                target = ast.Name(alias.asname or alias.name, ast.Store())
                statements.append(ast.Assign([target], _call("import_from", module, ast.Constant(alias.name))))
            else:
                statements.append(ast.ImportFrom(node.module, [alias], 0))
        return [ast.copy_location(statement, node) for statement in statements]

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        restored = isinstance(node.ctx, ast.Load) and self._survey.may_be_restored(node.value, node.attr)
        node.value = self.visit(node.value)
        return ast.copy_location(_call("attribute", node.value, ast.Constant(node.attr)), node) if restored else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        takes_numbers = self._survey.takes_numbers(node.func)
        doubtful = [takes_numbers and not (self._scope.kind(arg) or isinstance(arg, ast.Starred)) for arg in node.args]
        self.generic_visit(node)
        node.args = [_through("scalar", arg) if doubt else arg for arg, doubt in zip(node.args, doubtful)]
        match node.func, node.args:
            case ast.Name(name), _ if name in _CHANGED_BUILTINS:
                node.func = _call("builtin", node.func)
            case ast.Name("getattr" | "hasattr"), [_, ast.Constant(name), *_] if name in table.REMOVED_NAMES:
                node.func = _call("builtin", node.func)
            case ast.Name("map"), [ast.Name("int" | "float") as convert, items] if self._survey.uses_arrays:
                node.args = [convert, items if isinstance(items, ast.Starred) else _call("scalars", items)]
        return node

    def _visit_test(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> ast.AST:
        test, node.test = self._condition(node.test), ast.Constant(None)
        self.generic_visit(node)
        node.test = test
        return node

    visit_If = visit_While = visit_IfExp = visit_Assert = _visit_test

    def _may_be_array(self, node: ast.expr) -> bool:
        return self._survey.uses_arrays and not self._scope.kind(node)

    def _condition(self, node: ast.expr) -> ast.expr:
        match node:
            case ast.BoolOp(_, values):
                node.values = [self._condition(value) for value in values]
            case ast.UnaryOp(ast.Not(), operand):
                node.operand = self._condition(operand)
            case ast.Name() | ast.Attribute() | ast.Subscript() if self._may_be_array(node):
                return ast.copy_location(_through("truth", self.visit(node)), node)
            case _:
                return self.visit(node)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return self._subscript(node, stores_doubtful_value=isinstance(node.ctx, ast.Store))

    def _subscript(self, node: ast.Subscript, stores_doubtful_value: bool) -> ast.Subscript:
        index = node.slice
        is_sure = self._scope.is_index(index) and (not stores_doubtful_value or isinstance(index, ast.Slice))
        is_sure = is_sure or bool(self._scope.kind(node.value))
        self.generic_visit(node)
        if is_sure or not self._survey.uses_arrays or (isinstance(index, ast.Constant) and type(index.value) is str):
            return node
        lenient = _through("indexable", node.value)
        if isinstance(node.value, ast.Name) and isinstance(index, ast.Name) and not stores_doubtful_value:
            lenient = ast.IfExp(ast.Compare(_call("type", index), [ast.Is()], [_name("@int")]), node.value, lenient)
        node.value = lenient
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        match node.targets:
            case [ast.Subscript() as target] if self._scope.kind(node.value) and not _may_wrap(node.value):
                node.targets, node.value = [self._subscript(target, False)], self.visit(node.value)
                return node
            case [ast.Subscript(container, ast.Name() as index)] if self._survey.uses_arrays:
                if not self._scope.kind(container):  # One call, where the general form takes three.
                    store = _call("store", self.visit(node.value), self.visit(container), index)
                    return ast.copy_location(ast.Expr(store), node)
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        """Only the right side is converted, so the statement stays in place and `text += more` stays linear."""
        names = self._doubtful_names(ast.BinOp(node.target, node.op, node.value))
        fast = copy.deepcopy(node.value) if names else node.value
        if names == []:
            return node
        self.generic_visit(node)
        match node.target:
            case ast.Name(name):
                current: ast.expr = _name(name)
            case ast.Attribute(ast.Name("self") as owner, name):
                current = ast.Attribute(owner, name, ast.Load())
            case _:
                return node
        if self._survey.uses_arrays and type(node.op) in _OPERATORS:
            slow = _call("operand", current, node.value)
            node.value = _if_plain(names, fast, slow) if names else slow
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        formats = isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant)
        if type(node.op) not in _OPERATORS or not (self._survey.uses_arrays or formats):
            return self.generic_visit(node)
        names = self._doubtful_names(node)
        if names == [] or (not formats and self._scope.kind(node)):
            return self.generic_visit(node)
        fast = copy.deepcopy(node) if names and not self._guarded else None
        outer, self._guarded = self._guarded, bool(names)
        slow = _call(_OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))
        self._guarded = outer
        ast.copy_location(slow, node)
        return ast.copy_location(_if_plain(names, fast, slow), node) if names and fast else slow

    def _doubtful_names(self, node: ast.expr) -> list[str] | None:
        """The names that may hold NumPy values in arithmetic on names and constants. None for anything else."""
        names: dict[str, None] = {}
        pending = [node]
        while pending:
            match part := pending.pop():
                case ast.BinOp(ast.Constant(str()), ast.Mod()):
                    return None
                case ast.BinOp(left, _, right):
                    pending += [left, right]
                case ast.UnaryOp(_, operand):
                    pending.append(operand)
                case ast.Name(name):
                    if not self._scope.kind(part):
                        names[name] = None
                case ast.Constant():
                    pass
                case _:
                    return None
        return list(names)
