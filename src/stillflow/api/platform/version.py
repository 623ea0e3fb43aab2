"""`tf.version`."""

from stillflow.graph import releases
from stillflow.version import __version__

COMPILER_VERSION = f"stillflow {__version__}"
GRAPH_DEF_VERSION_MIN_CONSUMER = 0
GRAPH_DEF_VERSION_MIN_PRODUCER = 0


def __getattr__(name: str) -> str | int:
    """The names that follow the chosen release."""
    if name == "VERSION":
        return releases.version()
    if name == "GIT_VERSION":
        return f"v{releases.version()}-stillflow-{__version__}"
    if name == "GRAPH_DEF_VERSION":
        from stillflow.formats.graphs import producer  # Asking for the release should not load protobuf.

        return producer()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
