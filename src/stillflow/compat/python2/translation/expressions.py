"""Sends the expressions whose Python 2 meaning depends on their values through run-time helpers."""

import ast

from stillflow.compat.python2.runtime.attributes import OLD_ATTRIBUTES
from stillflow.compat.python2.runtime.byte_strings import BYTE_SOURCES
from stillflow.compat.python2.runtime.conversions import CONVERSION_NAMES
from stillflow.compat.python2.translation.nodes import assign, call_helper, is_text, load

_ORDERINGS = {ast.Lt: "less", ast.LtE: "less_equal", ast.Gt: "greater", ast.GtE: "greater_equal"}
_MATCHES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)


class Expressions(ast.NodeTransformer):
    def __init__(self, *, classic_division: bool) -> None:
        self._classic_division = classic_division

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return call_helper("ByteString", node, at=node) if isinstance(node.value, bytes) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div) and self._classic_division:
            return call_helper("divide", node.left, node.right, at=node)
        if isinstance(node.op, ast.Mod) and is_text(node.left):
            return call_helper("interpolate", node.left, node.right, at=node)
        if isinstance(node.op, ast.Add) and is_text(node.left):
            node.right = _adopted(node.right)
        elif isinstance(node.op, ast.Add) and is_text(node.right):
            node.left = _adopted(node.left)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if not (isinstance(node.op, ast.Div) and self._classic_division):
            return node
        if isinstance(node.target, ast.Name):
            return assign(node.target, call_helper("divide_in_place", load(node.target.id), node.value, at=node), node)
        node.target.value = call_helper("DividedOwner", node.target.value, at=node.target)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        kinds = [type(operator) for operator in node.ops]
        operands = [node.left, *node.comparators]
        if len(kinds) == 1 and kinds[0] in _ORDERINGS:
            return call_helper(_ORDERINGS[kinds[0]], *operands, at=node)
        if all(kind in _ORDERINGS for kind in kinds):
            node.left, *node.comparators = [call_helper("orderable", operand, at=operand) for operand in operands]
        elif len(kinds) == 1 and kinds[0] in _MATCHES and any(map(_is_literal_text, operands)):
            node.left, *node.comparators = [
                operand if _is_literal_text(operand) else call_helper("comparable_to_text", operand, at=operand)
                for operand in operands
            ]
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr in OLD_ATTRIBUTES and isinstance(node.ctx, ast.Load):
            return call_helper("attribute", node.value, ast.Constant(node.attr), at=node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in CONVERSION_NAMES:
            node.func = call_helper("conversion", node.func, at=node.func)
        elif method in ("keys", "values", "items"):
            return call_helper("listed", node, at=node)
        elif method in BYTE_SOURCES:
            return call_helper("adopt_all", node, at=node)
        return node


def _adopted(node: ast.expr) -> ast.expr:
    return node if isinstance(node, ast.Constant) else call_helper("adopt", node, at=node)


def _is_literal_text(node: ast.expr) -> bool:
    return is_text(node) or (isinstance(node, ast.Tuple | ast.List) and any(map(is_text, node.elts)))
