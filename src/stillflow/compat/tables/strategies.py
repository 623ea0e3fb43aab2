"""Distribution strategies."""

from stillflow.compat.rows import Row

_INTERNAL = "python.distribute"
_CONTEXT = f"{_INTERNAL}.distribution_strategy_context python.training.distribution_strategy_context"

ROWS = [
    Row("api.train.global_step", into="python.training.distribute", names="increment_var"),
    Row("api.strategies", into=f"distribute {_INTERNAL}.reduce_util", names="ReduceOp"),
    Row(
        "api.strategies", into=f"distribute {_INTERNAL}.distribute_lib", names="Strategy StrategyExtended InputContext"
    ),
    Row("api.strategies", into=f"distribute contrib.distribute {_INTERNAL}.distribute_lib", names="ReplicaContext"),
    Row("api.strategies", into=f"distribute {_INTERNAL}.mirrored_strategy", names="MirroredStrategy"),
    Row("api.strategies", into="distribute contrib.distribute", names="OneDeviceStrategy"),
    Row(
        "api.strategies",
        into="contrib.distribute",
        names="MirroredStrategy=ContribMirroredStrategy DistributionStrategy=Strategy",
    ),
    Row(
        "api.strategies",
        into=f"distribute contrib.distribute {_CONTEXT}",
        names="get_strategy has_strategy get_replica_context in_cross_replica_context",
    ),
    Row(
        "api.strategies",
        into=f"contrib.distribute {_CONTEXT}",
        names="""get_distribution_strategy=get_strategy has_distribution_strategy=has_strategy
        get_cross_replica_context""",
    ),
    Row("api.strategies", into="nn", names="compute_average_loss scale_regularization_loss"),
]
