"""How libraries ask whether they are in a loop or a branch. What TensorFlow calls a context is a `Region`."""

from stillflow.graph.regions import Branch, Loop, Region
from stillflow.ops import Operation


def containing_loop(ctxt: Region | None, stop_ctxt: Region | None = None) -> Region | None:
    """The innermost loop at or around a region, or `stop_ctxt` if that comes first."""
    while ctxt is not None and ctxt is not stop_ctxt and not isinstance(ctxt, Loop):
        ctxt = ctxt.parent
    return ctxt


def containing_branch(ctxt: Region | None) -> Region | None:
    while ctxt is not None and not isinstance(ctxt, Branch):
        ctxt = ctxt.parent
    return ctxt


def is_in_loop(op: Operation) -> bool:
    return op.loop is not None


def is_in_branch(op: Operation) -> bool:
    return containing_branch(op.region) is not None
