"""Runs a notebook's code cells in order, as "Run All" does."""

import ast
import linecache
import os
import sys

from stillflow.cli import launch
from stillflow.compat import notebooks, python2
from stillflow.compat.old_code import compiler
from stillflow.formats.terminal import printable


def run(path: str, arguments: list[str], python: int) -> None:
    cells = _runnable_cells(path)
    full_path = os.path.abspath(path)
    os.chdir(os.path.dirname(full_path))
    namespace = vars(launch.become_program([full_path, *arguments], os.getcwd()))
    compiler.prepare(namespace, python)
    futures: set[str] = set()  # A `__future__` import holds for the later cells too.
    for cell in cells:
        for line in cell.skipped:
            print(printable(f"stillflow: cell {cell.number}: skipped `{line}`"), file=sys.stderr)
        filename = f"{full_path} [cell {cell.number}]"
        linecache.cache[filename] = (len(cell.code), None, cell.code.splitlines(keepends=True), filename)
        tree = _parse(cell.code, filename, python, futures)
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                futures.update(alias.name for alias in node.names)
        # IPython compiles each statement alone, so it allows these anywhere in a cell.
        tree.body.sort(key=lambda node: getattr(node, "module", None) != "__future__")
        compiler.compiled[filename] = python
        exec(compiler.compile_tree(tree, filename), namespace)


def _runnable_cells(path: str) -> list[notebooks.Cell]:
    try:
        cells = notebooks.read(path).cells
    except (OSError, ValueError) as error:
        problems = [f"{path}: {getattr(error, 'strerror', error)}"]
    else:
        problems = [
            f"{path}, cell {cell.number}: `{line}` needs IPython. Run it in Jupyter, after stillflow.install()."
            for cell in cells
            for line in cell.refused
        ]
    if problems:
        print("\n".join(printable(f"stillflow: {problem}") for problem in problems), file=sys.stderr)
        sys.exit(2)
    return cells


def _parse(code: str, filename: str, python: int, futures: set[str]) -> ast.Module:
    if python == 3:
        return ast.parse(code, filename)
    if not futures:
        return python2.translate(code, filename)
    tree = python2.translate(f"from __future__ import {', '.join(sorted(futures))}\n{code}", filename)
    return ast.increment_lineno(tree, -1)
