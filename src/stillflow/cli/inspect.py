"""`stillflow inspect`."""

from __future__ import annotations

import argparse
import functools
import sys
from collections.abc import Iterator
from typing import Any

from stillflow.formats.terminal import printable
from stillflow.graph.errors import OpError


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "inspect",
        help="say what a checkpoint, graph, SavedModel, event file or record file holds",
        description="Says what a checkpoint, graph, meta graph, SavedModel, event file or record file holds.",
        epilog="The exit status is 0 if all was read, 1 if a part is damaged, and 2 if nothing could be read.",
        allow_abbrev=False,
    )
    parser.add_argument("path", metavar="FILE", help="a file, a checkpoint's prefix, or a folder that holds one model")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=functools.partial(_inspect, parser))


def _inspect(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    # Imported here, since every `stillflow run` loads this module.
    import json

    from stillflow.cli.contents.finding import describe

    try:
        report = describe(options.path)
    except (OpError, ValueError, NotImplementedError) as error:
        parser.exit(2, printable(f"stillflow: {error}") + "\n")
    text = json.dumps(report, indent=2) if options.json else "\n".join(map(printable, _as_lines(report)))
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
    sys.exit(1 if _is_damaged(report) else 0)


def _is_damaged(report: dict[str, Any]) -> bool:
    parts = [report, report.get("checkpoint") or {}, *report.get("meta_graphs", ())]
    return any("problem" in part for part in parts)


def _as_lines(report: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in report.items():
        label = f"{indent}{key.replace('_', ' ')}:"
        rows = [value] if isinstance(value, dict) else value if isinstance(value, list) else None
        if rows is None:
            yield f"{label} {value:,}" if isinstance(value, int) else f"{label} {'none' if value is None else value}"
        elif not all(isinstance(row, dict) for row in rows) or not rows:
            yield f"{label} {', '.join(map(str, rows)) or 'none'}"
        else:
            yield label
            if isinstance(value, dict) or key in ("meta_graphs", "signatures"):
                yield from (line for row in rows for line in _as_lines(row, f"{indent}  "))
            else:
                yield from (f"{indent}  {line}" for line in _as_table(rows))


def _as_table(rows: list[dict[str, Any]]) -> Iterator[str]:
    cells = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [min(max(map(len, column)), 80) for column in zip(*cells)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_cell, value))}]"
    return "?" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
