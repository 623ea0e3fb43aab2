"""What the installed versions of the libraries that a program imports show of its TensorFlow release."""

import re
from collections.abc import Iterator

from stillflow.compat.detection.clues import Place, ReleaseClue, Weight, span
from stillflow.compat.detection.sources import Source

# For each library, patterns of its version and the releases that such a version needs. The first match counts.
_NEEDS = {
    "keras": [
        (r"1\.2\.2", "0.11-0.12", Weight.DATE),  # It came out just before 1.0, and mostly works with that too.
        (r"[01]\.", "-0.12", Weight.REQUIREMENT),
        (r"2\.[012]\.", "1.0-", Weight.REQUIREMENT),
        (r"2\.3\.", "1.13-", Weight.REQUIREMENT),
    ],
    "tflearn": [(r"0\.[12]\.", "-0.12", Weight.REQUIREMENT), (r"0\.3", "1.0-", Weight.REQUIREMENT)],
    "tensorpack": [(r"0\.9\.", "1.3-", Weight.REQUIREMENT)],
    "stable_baselines": [(r"2\.", "1.5-", Weight.REQUIREMENT)],
}


def read(sources: list[Source]) -> Iterator[ReleaseClue]:
    imported = {found.module.partition(".")[0] for source in sources for found in source.imports() if not found.level}
    for library in sorted(imported & _NEEDS.keys()):
        version = _installed_version(library)
        for pattern, releases, weight in _NEEDS[library]:
            if re.match(pattern, version):
                yield ReleaseClue(f"{library} {version} is installed", Place(""), span(releases), weight)
                break


def _installed_version(library: str) -> str:
    from importlib import metadata  # It is slow to import, and most programs use none of these libraries.

    return next((found.version for found in metadata.distributions(name=library)), "")
