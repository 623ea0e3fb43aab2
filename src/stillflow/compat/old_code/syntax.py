"""Lets AutoGraph parse and compile a function in the way that its file was."""

import ast
from types import CodeType

from stillflow.compat.old_code import compiler


def parse_like_file(source: str, filename: str) -> ast.Module:
    if compiler.compiled.get(filename) == 2:
        from stillflow.compat import python2

        return python2.translate(source, filename)
    return ast.parse(source, filename)


def compile_like_file(tree: ast.Module, filename: str) -> CodeType:
    if filename in compiler.compiled:
        return compiler.compile_tree(tree, filename)
    return compile(tree, filename, "exec", dont_inherit=True)
