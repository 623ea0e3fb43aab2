"""What a piece of a function's source reads and writes."""

import ast
from collections.abc import Iterable, Iterator

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def in_scope(nodes: Iterable[ast.AST], skipping: tuple[type, ...] = ()) -> Iterator[ast.AST]:
    """The nodes and all below them, but for the insides of nested functions and classes."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, ast.comprehension):
            stack += [node.iter, *node.ifs]
        elif not isinstance(node, _SCOPES + skipping):
            stack += ast.iter_child_nodes(node)


def written(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in in_scope(nodes):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.AsyncFunctionDef(name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                names.add(name)
            case ast.MatchStar(str(name)) | ast.MatchMapping(rest=str(name)):
                names.add(name)
            case ast.alias(module, alias):
                names.add(alias or module.partition(".")[0])
    return names


def mentioned(*nodes: ast.AST) -> set[str]:
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def written_parts(nodes: list[ast.AST]) -> list[ast.Attribute | ast.Subscript]:
    """The attributes and items that are assigned, of objects that were there before."""
    changing = written(nodes)
    parts = {
        ast.dump(node): node
        for node in in_scope(nodes)
        if isinstance(node, ast.Attribute | ast.Subscript)
        and isinstance(node.ctx, ast.Store)
        and changing.isdisjoint(mentioned(node))
        and not any(isinstance(each, ast.Call | ast.Slice) for each in ast.walk(node))
    }
    return list(parts.values())


def written_before_read(statements: list[ast.stmt]) -> set[str]:
    """Names whose earlier values these statements plainly do not use."""
    fresh: set[str] = set()
    seen: set[str] = set()
    for statement in statements:
        if isinstance(statement, ast.Assign):
            fresh |= written(statement.targets) - seen - mentioned(statement.value)
        seen |= mentioned(statement)
    return fresh


def last_reads(function: ast.AST) -> dict[str, int]:
    """For each name, the last line that reads it."""
    reads = [each for each in ast.walk(function) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)]
    reads += [each.target for each in ast.walk(function) if isinstance(each, ast.AugAssign)]  # type: ignore[misc]
    return {read.id: read.lineno for read in sorted(reads, key=lambda read: read.lineno) if isinstance(read, ast.Name)}


def filled(template: str, at: ast.AST, **holes: ast.expr | list[ast.stmt]) -> list[ast.stmt]:
    """Parses statements, placed at a node's line. A name among `holes` stands for an expression or a block."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> object:
            return holes.get(node.id, node)

        def visit_Expr(self, node: ast.Expr) -> object:
            block = holes.get(node.value.id) if isinstance(node.value, ast.Name) else None
            if isinstance(block, list):
                return block or ast.copy_location(ast.Pass(), node)
            return self.generic_visit(node)

    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return Filler().visit(tree).body
