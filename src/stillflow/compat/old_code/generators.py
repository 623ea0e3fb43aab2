"""Before Python 3.7, a StopIteration that left a generator ended it. Now it becomes a RuntimeError."""

import ast
from collections.abc import Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def end_on_stop_iteration(function: ast.FunctionDef) -> None:
    """Changes a generator function in place, and leaves any other alone."""
    # A context manager is thrown the errors of its block, which returning would swallow.
    if not _yields(function) or any("contextmanager" in ast.unparse(each) for each in function.decorator_list):
        return
    start = 0 if ast.get_docstring(function, clean=False) is None else 1
    handler = ast.ExceptHandler(ast.Name("StopIteration", ast.Load()), None, [ast.Return(None)])
    guarded = ast.Try(function.body[start:], [handler], [], [])
    function.body[start:] = [ast.copy_location(guarded, function.body[start])]


def _yields(function: ast.FunctionDef) -> bool:
    pending: list[ast.AST] = list(function.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return False


def may_stop(expression: ast.GeneratorExp) -> bool:
    """Whether it looks like `next(rows) for _ in range(n)`, with any spelling of `next`."""
    is_async = any(loop.is_async for loop in expression.generators)
    return not is_async and any(
        isinstance(node, ast.Call) and "next" in ast.unparse(node.func) for node in ast.walk(expression.elt)
    )


def until_stopped(generator: Iterator[_Item]) -> Iterator[_Item]:
    try:
        yield from generator
    except RuntimeError as error:
        if error.args != ("generator raised StopIteration",):
            raise
