"""What a project says that it needs, in requirements, environment files and its README."""

import os
import re
from collections.abc import Iterator

from stillflow.compat.detection import project
from stillflow.compat.detection.clues import TENSORFLOW_2, Place, PythonClue, ReleaseClue, Sign, Weight
from stillflow.graph.releases import ALL, Release

_LONGEST_TEXT = 200_000
_LONGEST_LINE = 1000
_REQUIREMENTS = r"(?i).*requirements.*\.txt|setup\.(py|cfg)|pyproject\.toml|pipfile|(environment|conda).*\.ya?ml"
_PROSE = r"(?i)readme(\.(md|rst|txt|markdown))?|dockerfile.*"
_NAME = r"(?:tensorflow(?:[-_](?:gpu|cpu))?)"
_VERSION = r"([012])\.(\d{1,2}|x|\*)(?!\d)(?:\.[\dx*]+)?(?:-?rc\d)?"
_BOUND = rf"(===?|~=|>=|<=|!=|[=<>])\s*{_VERSION}|(<|>=)\s*(2)\b"
_REQUIREMENT = rf"(?i)(?<![\w-]){_NAME}(?:\[[\w,-]*\])?(?:\s*=\s*[\"'])?((?:\s*,?\s*[=~<>!]+\s*\d[\w.*]*)+)"
_FILLER = r"(?:[\s*_`:(\[\],=-]|version|tested|verified|only|works|with|on|from|gpu){0,12}?"
_MENTION = (
    rf"(?i)(?<![a-z])(?:{_NAME}|tf){_FILLER}(>=?|≥|<=?)?\s*[rv]?{_VERSION}"
    rf"(?:\s*(?:to|-|~|through)\s*[rv]?{_VERSION}|(\+|[\s*`)]*(?:or|and) (?:later|newer|above|higher|greater|up)))?"
)
_MORE_VERSIONS = rf"(?:(?:[\s,/&]|\band\b|\bor\b){{1,5}}[rv]?{_VERSION})+"  # as in "0.12, 1.0 and 1.1"
_PYTHON = (
    r"(?i)(?<![\w-])python(?:[\s*`:(=>-]|version|verified|tested|on|with|_requires|[\"']){0,8}?([23])(?![\w/])"
    # "Python 2 programs" is talk about something else, while `python3 train.py` counts.
    r"(?! (?!(?:and|or|only|is|with|on|in)\b)[a-z]+(?![\w./]))"
)
_OTHER_PYTHON = r"(?:or|and|/|,)\s*([23])(?:\.[\dx*]|\+|\s*$)"
_OTHER_TABLE_ROW = r"(?i)\|(?![\s*`\[]*(tensorflow|python)\b)"  # Lists of files, models or changes.
# Lines that name a version in order to warn of it, or to send its users elsewhere.
_ASIDE = r"(?i)\b(not|n't|no longer|older|earlier than|branch|issues?|deprecated|if you)\b|n't\b"


class Statements:
    """The nearest folder that speaks of TensorFlow, or of Python, has the say on it."""

    def __init__(self, folders: list[str]) -> None:
        self.release_clues: list[ReleaseClue] = []
        self.python_clues: list[PythonClue] = []
        self.requirement_lines: list[str] = []
        self.problems: dict[str, str] = {}
        self.found_any = False
        self.prose = ""
        for folder in folders:
            releases: list[ReleaseClue] = []
            pythons: list[PythonClue] = []
            for entry in project.entries(folder):
                is_requirements = re.fullmatch(_REQUIREMENTS, entry.name)
                if not (is_requirements or re.fullmatch(_PROSE, entry.name)) or not os.path.isfile(entry.path):
                    continue
                self.found_any = True
                lines = self._lines(entry.path)
                if is_requirements:
                    lines = [(place, line.partition("#")[0]) for place, line in lines]
                    self.requirement_lines += [line for _, line in lines]
                    releases += _required(lines)
                else:
                    lines = [(place, line) for place, line in lines if not re.match(_OTHER_TABLE_ROW, line)]
                    self.prose += "".join(f"{line}\n" for _, line in lines)
                    releases += _mentioned(lines)
                pythons += _pythons(lines)
            self.release_clues = self.release_clues or releases
            self.python_clues = self.python_clues or pythons

    def _lines(self, path: str) -> list[tuple[Place, str]]:
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(_LONGEST_TEXT)
        except OSError as error:
            self.problems[path] = str(error.strerror)
            return []
        if "\0" in text:
            self.problems[path] = "not UTF-8 text; it may be UTF-16"
            return []
        return [(Place(path, number), line[:_LONGEST_LINE]) for number, line in enumerate(text.split("\n"), 1)]


def _matching(operator: str, major: str, minor: str) -> frozenset[Release]:
    known = [*ALL, TENSORFLOW_2]
    if major == "2":
        low = high = TENSORFLOW_2
    elif minor.isdigit():
        low = high = (int(major), int(minor))
    else:
        low, high = (int(major), 0), (int(major), 99)
    if operator in (">=", ">", "≥"):  # `>1.4` admits 1.4.1.
        high = TENSORFLOW_2
    elif operator == "~=":
        high = (low[0], 99)
    elif operator in ("<=", "<"):
        return frozenset(release for release in known if release < low or (operator == "<=" and release <= high))
    elif operator == "!=":
        return frozenset(known)
    return frozenset(release for release in known if low <= release <= high)


def _required(lines: list[tuple[Place, str]]) -> Iterator[ReleaseClue]:
    for place, line in lines:
        if "tensorflow" in line.lower() and (match := re.search(_REQUIREMENT, line)):
            releases = frozenset([*ALL, TENSORFLOW_2])
            for bound in re.finditer(_BOUND, match[1]):
                is_patch = bound[1] == "~=" and bound[0].count(".") == 2
                releases &= _matching("==" if is_patch else bound[1] or bound[4], bound[2] or bound[5], bound[3])
            if releases:
                yield ReleaseClue(match[0].strip(), place, releases, Weight.REQUIREMENT)


def _mentioned(lines: list[tuple[Place, str]]) -> Iterator[ReleaseClue]:
    """One clue for the file, which admits every release that it names."""
    clues = []
    for place, line in lines:
        if "tensorflow" not in line.lower() and "tf" not in line.lower():
            continue
        for sentence in re.split(r"\.\s|\((?=[A-Z])", re.sub(r"\]\([^)]*\)|https?://\S+", " ", line)):
            for match in re.finditer(_MENTION, sentence):
                releases = _matching(match[1] or (">=" if match[6] else "=="), match[2], match[3])
                if match[4]:
                    releases = _matching(">=", match[2], match[3]) & _matching("<=", match[4], match[5])
                more = re.match(_MORE_VERSIONS, sentence[match.end() :])
                for major, minor in re.findall(_VERSION, more[0]) if more else ():
                    releases |= _matching("==", major, minor)
                if releases and not re.search(_ASIDE, sentence):
                    clues.append(ReleaseClue(f'"{" ".join(match[0].split())}"', place, releases, Weight.README))
    if clues:
        named = frozenset().union(*(clue.releases for clue in clues))
        yield max(clues, key=lambda clue: max(clue.releases - {TENSORFLOW_2}, default=(0, 0)))._replace(releases=named)


def _pythons(lines: list[tuple[Place, str]]) -> Iterator[PythonClue]:
    for place, line in lines:
        if "python" not in line.lower():
            continue
        for sentence in re.split(r"\.\s", re.sub(r"\]\([^)]*\)|https?://\S+", " ", line)):
            found = re.findall(_PYTHON, sentence)
            if found and not re.search(_ASIDE, sentence):
                for python in sorted({*found, *re.findall(_OTHER_PYTHON, sentence)}):
                    yield PythonClue(f'"Python {python}"', place, int(python), Sign.STATED)
