"""Replaces `return`, `break` and `continue` by flags, which a branch or a loop of the graph can carry."""

import ast
import copy
import itertools
from typing import Any

from stillflow.api.autograph.names import filled, in_scope

FLAGS = ("_result", "_skip_", "_stop_")  # how the names that it adds begin
_LOOPS = (ast.For, ast.While)
_MOST_COPIES = 6  # Each can double the code.


def has_jumps(nodes: list[Any]) -> bool:
    """Whether these can end the block that they are in."""
    loops = [node for node in in_scope(nodes, _LOOPS) if isinstance(node, _LOOPS)]
    return (
        _returns(nodes)
        or any(isinstance(node, ast.Break | ast.Continue) for node in in_scope(nodes, _LOOPS))
        or any(has_jumps(loop.orelse) for loop in loops)
    )


def _returns(nodes: list[Any]) -> bool:
    return any(isinstance(node, ast.Return) for node in in_scope(nodes))


def _always_jumps(block: list[ast.stmt]) -> bool:
    match block:
        case [*_, ast.If(_, body, orelse)]:
            return _always_jumps(body) and _always_jumps(orelse)
    return bool(block) and isinstance(block[-1], ast.Return | ast.Break | ast.Continue | ast.Raise)


class Jumps:
    """A jump sets `_skip_N` to pass over the rest of a block, and `_stop_N` to end loop N. The function is number 0."""

    def __init__(self) -> None:
        self._open = [0]
        self._numbers = itertools.count(1)
        self._copies = 0
        self.stop_flags: dict[ast.AST, str] = {}

    def rewrite(self, function: ast.FunctionDef) -> list[ast.stmt]:
        template = "_result, _skip_0 = None, False\nBODY\nreturn _autograph.returned(lambda: _result)"
        return filled(template, function, BODY=self._block(function.body))

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if isinstance(statement, ast.If) and rest and _returns([statement]) and self._takes_in(statement, rest):
                rest = []
            jumps = has_jumps([statement])
            done += self._statement(statement)
            if jumps or not rest:
                return done + self._unless_skipped(rest)
        return done

    def _takes_in(self, branch: ast.If, rest: list[ast.stmt]) -> bool:
        """Moves what follows into the sides that reach it, so that each side ends with a result."""
        reaching = [side for side in (branch.body, branch.orelse) if not _always_jumps(side)]
        self._copies += len(reaching) > 1
        if len(reaching) > 1 and self._copies > _MOST_COPIES:
            return False
        for side in reaching:
            side += copy.deepcopy(rest)
        return True

    def _unless_skipped(self, block: list[ast.stmt]) -> list[ast.stmt]:
        return block and filled(f"if not _skip_{self._open[-1]}: BODY", block[0], BODY=self._block(block))

    def _statement(self, node: Any) -> list[ast.stmt]:
        match node:
            case ast.Return(value):
                flags = ["_skip_0", *(f"_{kind}_{loop}" for loop in self._open[1:] for kind in ("skip", "stop"))]
                result = value or ast.copy_location(ast.Constant(None), node)
                return filled(f"_result = VALUE\n{' = '.join(flags)} = True", node, VALUE=result)
            case ast.Break():
                return filled(f"_skip_{self._open[-1]} = _stop_{self._open[-1]} = True", node)
            case ast.Continue():
                return filled(f"_skip_{self._open[-1]} = True", node)
            case ast.For() | ast.While():
                return self._loop(node)
            case ast.If():
                node.body, node.orelse = self._block(node.body), self._block(node.orelse)
            case ast.With():
                node.body = self._block(node.body)
            case ast.Try() | ast.TryStar():
                node.orelse = (self._unless_skipped if has_jumps(node.body) else self._block)(node.orelse)
                node.finalbody = self._block(node.finalbody)
                for part in (node, *node.handlers):
                    part.body = self._block(part.body)
            case ast.Match():
                for case in node.cases:
                    case.body = self._block(case.body)
        return [node]

    def _loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        orelse, node.orelse = node.orelse, []
        if not has_jumps(node.body):
            node.body = self._block(node.body)
            return [node, *self._block(orelse)]
        number = next(self._numbers)
        self._open.append(number)
        node.body = filled(f"_skip_{number} = False\nBODY", node, BODY=self._block(node.body))
        self._open.pop()
        self.stop_flags[node] = stop = f"_stop_{number}"
        after = orelse and filled(f"if not {stop}: BODY", node, BODY=self._block(orelse))
        return [*filled(f"{stop} = False", node), node, *after]
