"""One piece of evidence, and how much each kind counts."""

import enum
from typing import NamedTuple

from stillflow.graph.releases import ALL, Release, parse

TENSORFLOW_2 = (2, 0)


class Weight(enum.IntEnum):
    """What it costs a release to contradict a clue. One stray name does not outvote a pin, and two do."""

    HINT = 0  # Rules nothing out, and only picks among what is left.
    GRAPH = 1
    DATE = 2
    README = 3
    CODE = 4
    REQUIREMENT = 6
    PORTED = 20  # Whoever wrote `compat.v1` did so after all the rest.


class Place(NamedTuple):
    path: str
    line: int = 0


class ReleaseClue(NamedTuple):
    what: str
    place: Place
    releases: frozenset[Release]
    weight: Weight = Weight.CODE


class Sign(enum.Enum):
    """The kinds of evidence for a Python."""

    SYNTAX = enum.auto()  # The other Python cannot parse the file.
    USE = enum.auto()  # The other Python fails if it reaches the line.
    STATED = enum.auto()


class PythonClue(NamedTuple):
    what: str
    place: Place
    python: int
    sign: Sign


def span(text: str) -> frozenset[Release]:
    """The releases in text such as "0.7", "-0.12" or "1.0-1.1,1.5-"."""
    releases: set[Release] = set()
    for part in text.split(","):
        first, dash, last = part.partition("-")
        low = parse(first) if first else ALL[0]
        high = parse(last) if last else ALL[-1] if dash else low
        releases.update(release for release in ALL if low <= release <= high)
    return frozenset(releases)
