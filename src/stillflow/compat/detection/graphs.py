"""What the graphs that a project ships show of its release."""

import os
from collections.abc import Iterable, Iterator

from stillflow.compat.detection.clues import Place, ReleaseClue, Weight, span
from stillflow.graph.releases import text

_MOST_GRAPHS = 4
_LARGEST_GRAPH = 16 << 20
# The releases that wrote each producer number, from the lowest number on.
_PRODUCERS = {1: "-0.11", 17: "0.12", 21: "1.0-1.1", 22: "1.2", 24: "1.3-1.5", 26: "1.6-1.10", 27: "1.11-1.13",
              38: "1.14", 134: "1.15"}  # fmt: skip


def read(paths: Iterable[str]) -> Iterator[ReleaseClue]:
    graphs = [path for path in paths if path.endswith((".meta", ".pb")) and os.path.getsize(path) <= _LARGEST_GRAPH]
    graphs.sort(key=lambda path: not path.endswith(".meta"))
    found = [(path, producer) for path in graphs[:_MOST_GRAPHS] if 0 < (producer := _producer(path)) <= max(_PRODUCERS)]
    if len({producer for _, producer in found}) != 1:
        return  # Graphs of several releases are a collection, not what this program wrote.
    path, producer = found[0]
    wrote = span(_PRODUCERS[max(number for number in _PRODUCERS if number <= producer)])
    what = f"a graph of version {producer}"
    yield ReleaseClue(what, Place(path), span(f"{text(min(wrote))}-"), Weight.GRAPH)
    if path.endswith(".meta"):  # A frozen graph is most often someone else's, and older than the program.
        yield ReleaseClue(what, Place(path), wrote, Weight.HINT)


def _producer(path: str) -> int:
    """Zero for a file that is no graph, or that an earlier run under stillflow saved."""
    from google.protobuf.message import DecodeError

    from stillflow.formats import messages

    try:
        with open(path, "rb") as file:
            content = file.read()
        if not path.endswith(".meta"):
            graph = messages.GraphDef.FromString(content)
            # Ours carry 1.15's number whatever the release, and no other mark.
            return graph.versions.producer if graph.versions.producer < max(_PRODUCERS) else 0
        meta = messages.MetaGraphDef.FromString(content)
    except (OSError, DecodeError):
        return 0
    return 0 if "stillflow" in meta.meta_info_def.tensorflow_git_version else int(meta.graph_def.versions.producer)
