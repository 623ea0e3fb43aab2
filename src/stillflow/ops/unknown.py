"""What stands in an imported graph for an op that we lack."""

from collections.abc import Iterable, Sequence

from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import DType, Op, Operation, op


@op("inputs: *Tin", "outputs: *types", name="_Unknown", stateful=True)
class Unknown(Op):
    """Its node shows the type and the attrs that the file gave it."""

    what: str
    types: Sequence[DType]


def refuse_unknown(ops: Iterable[Operation]) -> None:
    first_nodes: dict[str, str] = {}
    for each in ops:
        if each.is_unknown:
            first_nodes.setdefault(each.rule.what, each.name)
    if first_nodes:
        listed = ", ".join(f"{what} (node {name})" for what, name in sorted(first_nodes.items()))
        raise NotInStillflowError(f"these ops of an imported graph, which this run needs: {listed}")
