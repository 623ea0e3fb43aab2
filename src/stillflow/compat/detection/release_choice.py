"""Weighs the evidence for a TensorFlow release."""

import time
from typing import NamedTuple

from stillflow.compat.detection import graphs, library_clues, project, release_clues
from stillflow.compat.detection.clues import TENSORFLOW_2, Place, ReleaseClue, Weight
from stillflow.compat.detection.programs import MOST_FILES, Project
from stillflow.compat.detection.sources import Source
from stillflow.graph.releases import ALL, Release

# The month in which each of `ALL` could first be installed, release candidates included.
_MONTHS = """
    2015-11 2015-12 2016-02 2016-04 2016-06 2016-08 2016-10 2016-12
    2017-02 2017-04 2017-06 2017-08 2017-11 2018-01 2018-03 2018-04 2018-05
    2018-07 2018-08 2018-10 2018-11 2019-02 2019-06 2019-10
"""
_EAGER_NAMES = {"tf.function", "tf.GradientTape", "tf.compat.v2"}
_GRAPH_MODE_WORDS = {
    "InteractiveSession", "MonitoredTrainingSession", "Session", "contrib", "disable_eager_execution",
    "disable_v2_behavior", "enable_eager_execution", "estimator", "get_variable", "placeholder", "variable_scope",
}  # fmt: skip


class ReleaseChoice(NamedTuple):
    release: Release
    plausible: frozenset[Release]
    reasons: list[ReleaseClue]  # The most telling first.
    against: list[ReleaseClue]


def choose(sources: list[Source], home: Project) -> ReleaseChoice:
    in_code = {clue.what: clue for source in reversed(sources) for clue in release_clues.read(source)}
    stated = {(clue.releases, clue.weight): clue for clue in home.statements.release_clues}  # Copies count once.
    clues = [*stated.values(), *in_code.values()]
    if signs := _signs_of_tensorflow_2(sources, clues):
        return ReleaseChoice(TENSORFLOW_2, frozenset([TENSORFLOW_2]), signs, [])
    clues += library_clues.read(sources)
    # A pin of 2.x above a graph-mode program is a bot's security update.
    clues = [clue._replace(releases=clue.releases - {TENSORFLOW_2}) for clue in clues]
    clues = [clue for clue in clues if 0 < len(clue.releases) < len(ALL)]
    if len(_least_contradicted(clues)) > 1:
        clues += _date(sources, home)
        clues += graphs.read(path for path in home.nearby_files if not home.is_test(path))
    plausible = _least_contradicted(clues)
    # "0.11 or later" was written before 1.0 broke most programs, and promises nothing about it.
    for clue in home.statements.release_clues:
        if min(clue.releases) < (1, 0) and TENSORFLOW_2 in clue.releases and min(clue.releases) in plausible:
            clues.append(clue._replace(releases=frozenset(old for old in ALL if old < (1, 0)), weight=Weight.HINT))
    likely = plausible
    for hint in (clue for clue in clues if clue.weight is Weight.HINT):
        likely = likely & hint.releases or likely
    release = max(likely)
    reasons = _telling([clue for clue in clues if release in clue.releases], release)
    against = [clue for clue in clues if release not in clue.releases and clue.weight is not Weight.HINT]
    return ReleaseChoice(release, plausible, reasons, against)


def _least_contradicted(clues: list[ReleaseClue]) -> frozenset[Release]:
    costs = {release: sum(clue.weight for clue in clues if release not in clue.releases) for release in ALL}
    return frozenset(release for release, cost in costs.items() if cost == min(costs.values()))


def _telling(clues: list[ReleaseClue], release: Release) -> list[ReleaseClue]:
    """First the clue that best excludes later releases, then the one that best excludes earlier ones."""
    if not clues:
        return []
    ceiling = min(clues, key=lambda clue: (max(clue.releases), -clue.weight, len(clue.releases)))
    floor = max(clues, key=lambda clue: (min(clue.releases), clue.weight))
    rest = sorted(clues, key=lambda clue: (len(clue.releases), clue.place))
    first = [ceiling, floor] if release < ALL[-1] else [floor]
    return list({(clue.what, clue.place): clue for clue in [*first, *rest]}.values())


def _date(sources: list[Source], home: Project) -> list[ReleaseClue]:
    seconds = project.last_commit(home.root, [source.path for source in sources[:MOST_FILES]])
    if seconds is None or seconds > time.time():
        return []
    month = time.strftime("%Y-%m", time.gmtime(seconds))
    existing = frozenset(release for release, since in zip(ALL, _MONTHS.split()) if since <= month)
    if not 0 < len(existing) < len(ALL):
        return []
    return [ReleaseClue(f"last committed in {month}", Place(""), existing, Weight.DATE)]


def _signs_of_tensorflow_2(sources: list[Source], clues: list[ReleaseClue]) -> list[ReleaseClue]:
    names = {name: place for source in reversed(sources) for name, place in source.tensorflow_names.items()}
    if len(names) < 2 or "tf.compat.v1" in names or any(_GRAPH_MODE_WORDS & {*name.split(".")} for name in names):
        return []
    only = frozenset([TENSORFLOW_2])
    eager = [ReleaseClue(name, names[name], only) for name in sorted(_EAGER_NAMES & names.keys())]
    in_code = eager + [clue for clue in clues if clue.releases == only and clue.weight is Weight.CODE]
    required = [clue for clue in clues if clue.releases == only and clue.weight is Weight.REQUIREMENT]
    # A pin alone convicts only a program that builds its models with tf.keras.
    return in_code + required if in_code or any(name.startswith("tf.keras") for name in names) else []
