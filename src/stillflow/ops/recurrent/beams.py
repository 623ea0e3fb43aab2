"""Reading the sequences that a beam search found."""

import numpy as np

from stillflow.graph.dtypes import int32
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op


@op(
    "step_ids: T, parent_ids: T, max_sequence_lengths: int32, end_token: T",
    "beams: T",
    T=(int32,),
    on="numpy",
    differentiable=False,
)
class GatherTree(Op):
    """Follows each beam's parents back in time. Ids are [time, batch, beam]; after an end token come only more."""

    def shape_rule(self, step_ids: Spec, parent_ids: Spec, lengths: Spec, end_token: Spec) -> Shape:
        end_token.shape.with_rank(0)
        return (
            step_ids.shape.with_rank(3).merge(parent_ids.shape).merge(Shape([None, *lengths.shape.with_rank(1), None]))
        )

    def kernel(self, xp: Namespace, ids: Array, parents: Array, lengths: Array, end_token: Array) -> Array:
        if ids.ndim != 3 or ids.shape != parents.shape or lengths.shape != ids.shape[1:2]:
            raise invalid(
                "step_ids and parent_ids must be 3-tensors of one shape, with one of max_sequence_lengths for each "
                f"example, but saw {ids.shape}, {parents.shape} and {lengths.shape}"
            )
        steps, batch, width = ids.shape
        beams, places = np.full_like(ids, end_token), np.tile(np.arange(width), (batch, 1))
        for time in reversed(range(steps)):
            live = np.flatnonzero(time < lengths)
            own = places[live]
            if (bad := own[(own < 0) | (own >= width)]).size:
                raise invalid(f"Saw invalid parent id {bad[0]} at time {time}")
            beams[time, live], places[live] = ids[time, live[:, None], own], parents[time, live[:, None], own]
        beams[np.logical_or.accumulate(beams == end_token)] = end_token
        return beams
