"""Object-based checkpoints."""

from stillflow.compat.rows import Row

_TRACKING = "python.training.tracking"
_UTIL = f"{_TRACKING}.util contrib.checkpoint"

ROWS = [
    Row(
        "api.tracking.trackable",
        into=f"{_TRACKING}.base",
        names="Trackable TrackableReference OBJECT_GRAPH_PROTO_KEY VARIABLE_VALUE_KEY",
    ),
    Row("api.tracking.trackable", into=f"{_TRACKING}.tracking", names="AutoTrackable"),
    Row(
        "api.tracking.trackable",
        into="contrib.checkpoint",
        names="Checkpointable=AutoTrackable CheckpointableBase=Trackable",
    ),
    Row("api.tracking.module", into="tf python.module.module", names="Module"),
    Row("api.tracking.python_state", into=f"train.experimental {_TRACKING}.python_state", names="PythonState"),
    Row("api.tracking.object_graph", into=_UTIL, names="list_objects"),
    Row("api.tracking.checkpoint", into=_UTIL, names="object_metadata"),
    Row("api.tracking.checkpoint", into=f"train python.training.training {_TRACKING}.util", names="Checkpoint"),
    Row(
        "api.tracking.checkpoint",
        into="train contrib.checkpoint python.training.checkpoint_management",
        names="CheckpointManager",
    ),
]
