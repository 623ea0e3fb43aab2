"""A Python 2 list comprehension has no scope of its own: it assigns to, and sees, the scope around it."""

import ast

from stillflow.compat.python2.translation.nodes import bound_names, load, store


def rewrite_comprehensions(tree: ast.Module) -> None:
    _Leaks().visit(tree)


class _Leaks(ast.NodeTransformer):
    def __init__(self) -> None:
        self._can_assign = True  # Whether Python 3 allows `:=` here, and it reaches the right scope.
        self._class_names: set[str] = set()

    def _within(self, node: ast.AST, can_assign: bool, class_names: set[str]) -> ast.AST:
        outer = self._can_assign, self._class_names
        self._can_assign, self._class_names = can_assign, class_names
        self.generic_visit(node)
        self._can_assign, self._class_names = outer
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        header = node.args, node.decorator_list  # These are evaluated in the scope outside.
        node.args, node.decorator_list = _parameters([]), []
        self._within(node, True, set())
        node.args, node.decorator_list = self.visit(header[0]), [self.visit(decorator) for decorator in header[1]]
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return self._within(node, False, bound_names(node.body))

    def visit_Lambda(self, node: ast.AST) -> ast.AST:
        return self._within(node, False, set())

    visit_GeneratorExp = visit_SetComp = visit_DictComp = visit_Lambda

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        can_assign, self._can_assign = self._can_assign, False
        node.iter = self.visit(node.iter)
        self._can_assign = can_assign
        node.ifs = [self.visit(condition) for condition in node.ifs]
        return node

    def visit_ListComp(self, node: ast.ListComp) -> ast.AST:
        class_names = self._class_names
        self._within(node, self._can_assign, set())
        if self._can_assign:
            for loop in node.generators:
                _assign_outside(loop)
        return _given(node, class_names) if class_names else node


def _assign_outside(loop: ast.comprehension) -> None:
    """`for x in xs` becomes `for t in xs if [x := t]`."""
    assignments: list[ast.expr] = []
    for name in ast.walk(loop.target):
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
            variable, name.id = name.id, f"__item_{name.id}__"
            assignments.append(ast.NamedExpr(store(variable), load(name.id)))
    if assignments:
        loop.ifs.insert(0, ast.copy_location(ast.List(assignments, ast.Load()), loop.target))


def _given(node: ast.ListComp, class_names: set[str]) -> ast.expr:
    """Passes the class's variables to the comprehension, as `(lambda a, b: [...])(a, b)`."""
    own = _names(node, ast.Store) - _names(node.generators[0].iter, ast.Load)
    names = sorted((_names(node, ast.Load) & class_names) - own)
    function = ast.Lambda(_parameters(names), node)
    return ast.copy_location(ast.Call(function, [load(name) for name in names], []), node)


def _names(tree: ast.AST, context: type) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
