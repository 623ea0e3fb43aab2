"""Parameter servers."""

from stillflow.compat.rows import Row

_TRAIN = "train python.training.training"
_SETTER = "python.training.device_setter"
_SYNC = "python.training.sync_replicas_optimizer"

ROWS = [
    Row("api.cluster.server", into=f"{_TRAIN} distribute python.training.server_lib", names="Server"),
    Row(
        "api.cluster.server",
        into="test python.platform.test python.framework.test_util",
        names="create_local_cluster",
    ),
    Row("api.cluster.device_setter", into=f"{_TRAIN} {_SETTER}", names="replica_device_setter"),
    Row("api.cluster.device_setter", into=_SETTER, names="STANDARD_PS_OPS _RoundRobinStrategy=RoundRobinStrategy"),
    Row(
        "api.cluster.device_setter",
        into="contrib.training contrib.training.python.training.device_setter",
        names="GreedyLoadBalancingStrategy RandomStrategy byte_size_load_fn",
    ),
    Row(
        "api.cluster.sync_replicas",
        into=f"{_TRAIN} {_SYNC}",
        names="SyncReplicasOptimizer SyncReplicasOptimizerV2=SyncReplicasOptimizer",
    ),
    Row("api.cluster.sync_replicas", into=_SYNC, names="_SyncReplicasOptimizerHook=SyncReplicasHook"),
]
