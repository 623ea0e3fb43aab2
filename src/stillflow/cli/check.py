"""`stillflow check`."""

from __future__ import annotations

import argparse
import functools
import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from stillflow.compat import out_of_scope
from stillflow.compat.detection import wording
from stillflow.compat.detection.clues import TENSORFLOW_2, Place, PythonClue, ReleaseClue
from stillflow.formats.terminal import printable
from stillflow.graph import releases

if TYPE_CHECKING:
    from stillflow.compat.detection.folders import Survey

_SHOWN = 4


def add_command(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "check",
        help="say what a folder of code needs, without running it",
        description="Says which TensorFlow release and which Python the code wants, and what stands in its way.",
        epilog="The exit status is 0 if nothing stands in the way, 1 if something does, and 2 if nothing was checked.",
        allow_abbrev=False,
    )
    parser.add_argument("path", metavar="FOLDER", help="a folder, or one script or notebook")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=functools.partial(_check, parser))


def _check(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    # Imported here, since every `stillflow run` loads this module.
    import json

    from stillflow.compat.detection import folders

    try:
        survey = folders.survey(options.path)
    except ValueError as error:
        parser.exit(2, f"stillflow: {error}\n")
    report = _as_data(survey)
    lines = map(printable, _as_lines(survey, report))
    print(json.dumps(report, indent=2) if options.json else "\n".join(lines))
    sys.exit(0 if report["ok"] else 1)


def _as_data(survey: Survey) -> dict[str, Any]:
    import shlex

    def place(where: Place) -> dict[str, Any]:
        return {"file": os.path.relpath(where.path, survey.folder) if where.path else None, "line": where.line or None}

    def clues(found: Sequence[ReleaseClue | PythonClue]) -> list[dict[str, Any]]:
        return [{"what": clue.what, **place(clue.place)} for clue in found]

    release, python, packages = survey.release, survey.python, survey.packages
    setting = f"PYTHONPATH={shlex.quote(os.pathsep.join(survey.module_path))} " if survey.module_path else ""
    is_ours = release.release != TENSORFLOW_2
    return {
        "ok": is_ours and not survey.missing and not survey.unread,
        "release": releases.text(release.release) if is_ours else "2",
        "plausible_releases": [releases.text(other) for other in sorted(release.plausible) if is_ours],
        "release_evidence": clues(release.reasons),
        "release_counterevidence": clues(release.against),
        "python": python.python,
        "python_evidence": clues(python.reasons),
        "python_counterevidence": clues(python.against),
        "missing": [{"name": name, **place(at)} for name, places in survey.missing.items() for at in places if is_ours],
        "unread": [{"file": place(Place(path))["file"], "problem": why} for path, why in survey.unread.items()],
        "unknown_imports": packages.unknown,
        "install": shlex.join(["pip", "install", *packages.install]) if is_ours and packages.install else None,
        "command": setting + shlex.join(survey.command) if is_ours else None,
    }


def _as_lines(survey: Survey, report: dict[str, Any]) -> Iterator[str]:
    folder = survey.folder
    if survey.release.release == TENSORFLOW_2:
        yield wording.tensorflow_2(survey.release, folder).replace("this", "This", 1)
        return
    plausible = survey.release.plausible
    yield f"TensorFlow {report['release']}" + (f", a guess among {wording.releases(plausible)}" * (len(plausible) > 1))
    yield from _evidence(survey.release.reasons, survey.release.against, folder)
    yield wording.python_choice(survey.python, folder) if survey.python.doubt else f"Python {report['python']}"
    yield from _evidence(survey.python.reasons, survey.python.against, folder)
    yield ""
    yield "TensorFlow names that stillflow lacks:" + (" none" * (not survey.missing))
    for name, places in survey.missing.items():
        yield f"  {name}  {_some([wording.place(place, folder) for place in places])}"
    yield from (f"  {why}" for why in dict.fromkeys(map(out_of_scope.reason, survey.missing)) if why)
    if survey.unread:
        yield "Files that could not be read:"
        yield from (f"  {entry['file']}: {entry['problem']}" for entry in report["unread"])
    if survey.packages.unknown:
        yield f"Imports with no known package: {', '.join(survey.packages.unknown)}"
    yield ""
    yield "In place of the requirements:" if report["install"] else "No package to install."
    if report["install"]:
        yield f"  {report['install']}"
    yield "To run it:"
    yield f"  {report['command']}"


def _evidence(
    reasons: Sequence[ReleaseClue | PythonClue], against: Sequence[ReleaseClue | PythonClue], folder: str
) -> Iterator[str]:
    for label, clues in (("for", reasons), ("against", against)):
        yield from (f"  {label}: {wording.clue(clue, folder)}" for clue in clues[:_SHOWN])
    if not reasons:
        yield "  nothing points to another"


def _some(items: list[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN} more" * (len(items) > _SHOWN))
