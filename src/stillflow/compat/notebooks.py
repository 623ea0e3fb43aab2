"""Reads the code cells of a Jupyter notebook as plain Python, line for line."""

import json
import re
from typing import Any, NamedTuple

_ESCAPE = re.compile(r"(?:%%?([A-Za-z]\w*)|!)\s*(.*)|\?\??[\w.]+|[\w.]+\?\??")
_CAPTURE = re.compile(r"[\w, ]+=\s*[!%]\w.*")
_PIECE = re.compile(
    r"""(?s)(\"{3}|'{3})(?:\\.|[^\\])*?(?:\1|\Z)|(["'])(?:\\.|[^\\\n])*?(?:\2|(?=\n))|#[^\n]*|\\\n|[][(){}\n]"""
)
_ONLY_FOR_DISPLAY = {
    "aimport", "autoreload", "config", "load_ext", "matplotlib", "reload_ext", "tensorboard", "tensorflow_version",
}  # fmt: skip
_INSTALLS = re.compile(r"(sudo |python[\d.]* -m |\{sys\.executable\} -m )?(pip[\d.]*|conda|apt|apt-get)\b")


class Cell(NamedTuple):
    number: int  # Among the code cells, from 1.
    code: str
    skipped: list[str]  # Lines that install packages.
    refused: list[str]  # Lines that need IPython.


class Notebook(NamedTuple):
    cells: list[Cell]
    python: int | None


def read(path: str) -> Notebook:
    """Raises ValueError for a file that is no Python notebook."""
    with open(path, "rb") as file:
        try:
            return _notebook(json.load(file))
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"not a notebook: its JSON is damaged ({error})") from None
        except (AttributeError, KeyError, TypeError, RecursionError):
            raise ValueError("not a notebook: its JSON does not hold a list of cells") from None


def _notebook(content: Any) -> Notebook:
    metadata = content.get("metadata", {})
    kernel, language = metadata.get("kernelspec", {}), metadata.get("language_info", {})
    name = language.get("name") or kernel.get("language") or "python"
    if not name.lower().startswith("python"):
        raise ValueError(f"a notebook in {name}, not in Python")
    if "worksheets" in content:  # The format before 2015.
        sources = [cell["input"] for sheet in content["worksheets"] for cell in sheet["cells"] if "input" in cell]
    else:
        sources = [cell["source"] for cell in content["cells"] if cell["cell_type"] == "code"]
    major = (language.get("version") or kernel.get("name", "").removeprefix("python"))[:1]
    cells = [_cell(number, "".join(source)) for number, source in enumerate(sources, 1)]
    return Notebook(cells, int(major) if major in ("2", "3") else None)


def _cell(number: int, source: str) -> Cell:
    cell = Cell(number, "", [], [])
    source = source.replace("\r\n", "\n") + "\n"
    statements, start = [], 0
    while start < len(source):
        line = source[start : source.index("\n", start)]
        if escape := _ESCAPE.fullmatch(line.strip()) or _CAPTURE.fullmatch(line.strip()):
            python = _as_python(escape, cell)
            if python is None and escape[0].startswith("%%"):
                return cell  # The rest of the cell is in some other language.
            indent = line.removesuffix(line.lstrip())
            statements.append(indent + (python or ("pass" if indent else "")) + "\n")
            start += len(line) + 1
        else:
            end = _statement_end(source, start)
            statements.append(source[start:end])
            start = end
    return cell._replace(code="".join(statements))


def _statement_end(source: str, start: int) -> int:
    """Passes over strings and brackets, where `%` and `!` are Python's own. `tokenize` would balk at Python 2."""
    depth = 0
    for piece in _PIECE.finditer(source, start):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if piece[0] == "\n" and depth <= 0:
            return piece.end()
    return len(source)


def _as_python(escape: re.Match[str], cell: Cell) -> str | None:
    """The Python for one of IPython's lines, or None after noting that there is none."""
    line = escape[0]
    if escape.re is _ESCAPE:
        magic, rest = escape[1], escape[2]
        is_literal = rest is not None and not re.search(r"[{$]", rest)  # IPython would put variables there.
        if rest is None or magic in _ONLY_FOR_DISPLAY:
            return ""
        if magic == "time" or line == "%%capture":
            return rest
        if _INSTALLS.match(line[1:].lstrip()):
            cell.skipped.append(line)
            return ""
        if magic is None and is_literal:
            return f"__import__('sys').stdout.flush(); __import__('subprocess').call({rest!r}, shell=True)"
        if magic == "cd" and is_literal and re.fullmatch(r"[^-\"'\\][^\"'\\]*", rest):
            return f"__import__('os').chdir(__import__('os').path.expanduser({rest.strip()!r}))"
        if magic == "env" and is_literal and (setting := re.fullmatch(r"(\w+)\s*[= ]\s*(.*)", rest)):
            return f"__import__('os').environ[{setting[1]!r}] = {setting[2].strip()!r}"
    cell.refused.append(line)
    return None
