"""Reads a Python file or notebook of either Python, and lists its imports and its TensorFlow names."""

import ast
import functools
import os
import warnings
from typing import NamedTuple

from stillflow.compat.detection.clues import Place
from stillflow.compat.detection.outline import Outline, dotted

LARGEST_SCRIPT = 1 << 20


class Import(NamedTuple):
    module: str
    level: int
    names: list[str]
    line: int


class Source:
    """A file that cannot be read or parsed has a `problem`, and is otherwise empty."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.problem: str | None = None
        self.python2_line: int | None = None  # Where Python 3 stopped parsing.
        self.kernel_python: int | None = None
        self.code = b""
        tree = ast.Module([], [])
        try:
            self.code = self._read()
            tree = self._parse()
        except SyntaxError as error:
            self.problem = f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
        except OSError as error:
            self.problem = error.strerror
        except ValueError as error:
            self.problem = str(error)
        except (RecursionError, MemoryError):
            self.problem = "nested too deeply to parse"
        self.outline = Outline(tree)

    def _read(self) -> bytes:
        if self.path.endswith(".ipynb"):
            from stillflow.compat import notebooks

            notebook = notebooks.read(self.path)
            self.kernel_python = notebook.python
            return "".join(cell.code for cell in notebook.cells).encode()
        if os.path.getsize(self.path) > LARGEST_SCRIPT:
            raise ValueError(f"larger than {LARGEST_SCRIPT >> 20} MiB")
        with open(self.path, "rb") as file:
            return file.read()

    def _parse(self) -> ast.Module:
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(self.code, self.path)
            except SyntaxError as error:
                from stillflow.compat import python2

                try:
                    tree = python2.parse(self.code, self.path)
                except SyntaxError as other:
                    # The Python that read further is the one that the file was meant for.
                    raise max(error, other, key=lambda failure: failure.lineno or 0) from None
                self.python2_line = error.lineno or 1
                return tree

    def at(self, node: ast.AST) -> Place:
        return Place(self.path, getattr(node, "lineno", 0))

    def imports(self, *, fallbacks: bool = False) -> list[Import]:
        nodes = self.outline.every if fallbacks else self.outline.plain
        found = [Import(alias.name, 0, [], node.lineno) for node in nodes(ast.Import) for alias in node.names]
        for node in nodes(ast.ImportFrom):
            found.append(Import(node.module or "", node.level, [alias.name for alias in node.names], node.lineno))
        return found

    def full_name(self, node: ast.AST) -> str:
        """The dotted name of an expression, with imports and aliases spelled out."""
        return _expand(dotted(node), self._aliases)

    @functools.cached_property
    def _aliases(self) -> dict[str, str]:
        aliases = {"tf": "tensorflow"}  # It often arrives through `from utils import *`.
        for plain in self.outline.every(ast.Import):
            aliases.update({alias.asname: alias.name for alias in plain.names if alias.asname})
        for node in self.outline.every(ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            aliases.update({alias.asname or alias.name: f"{module}.{alias.name}" for alias in node.names})
        statements = self.outline.plain(ast.Module)[0].body
        for assignment in (statement for statement in statements if isinstance(statement, ast.Assign)):
            target, value = assignment.targets[0], assignment.value
            for name, meaning in zip(getattr(target, "elts", [target]), getattr(value, "elts", [value])):
                if isinstance(name, ast.Name) and dotted(meaning):
                    aliases[name.id] = _expand(dotted(meaning), aliases)
        # A name that is bound in several ways, as in a fallback, could be any of them.
        for fallback in set(self.outline.every(ast.alias)) - set(self.outline.plain(ast.alias)):
            name_bound = fallback.asname or fallback.name
            aliases[name_bound] = "tensorflow" if name_bound in ("tf", "tensorflow") else name_bound
        return aliases

    @functools.cached_property
    def tensorflow_names(self) -> dict[str, Place]:
        """Each name used outside fallbacks, spelled `tf.nn.relu`, and its first use."""
        uses = [
            (f"{found.module}.{name}".removesuffix(".*"), found.line)
            for found in self.imports()
            if not found.level
            for name in found.names or ["*"]
        ]
        attributes = self.outline.every(ast.Attribute)
        inner = {node.value for node in attributes}
        patched = {self.full_name(node) for node in attributes if isinstance(node.ctx, ast.Store)}
        uses += [(self.full_name(node), node.lineno) for node in self.outline.plain(ast.Attribute) if node not in inner]
        names: dict[str, Place] = {}
        for name, line in sorted(uses, key=lambda use: use[1]):
            if name.partition(".")[0] == "tensorflow" and name not in patched:
                names.setdefault(name.replace("tensorflow", "tf", 1), Place(self.path, line))
        return names


def _expand(name: str, aliases: dict[str, str]) -> str:
    first, dot, rest = name.partition(".")
    return aliases.get(first, first) + dot + rest
