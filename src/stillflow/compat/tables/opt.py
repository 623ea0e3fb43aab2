"""`contrib.opt`, `nccl_ops` and `contrib.memory_stats`."""

from stillflow.compat.rows import Row


def _opt(ours: str, theirs: str, names: str) -> Row:
    return Row(f"api.opt.{ours}", into=f"contrib.opt contrib.opt.python.training.{theirs}", names=names)


ROWS = [
    _opt("external", "external_optimizer", "ExternalOptimizerInterface ScipyOptimizerInterface"),
    _opt("adams", "nadam_optimizer", "NadamOptimizer"),
    _opt("adams", "lazy_adam_optimizer", "LazyAdamOptimizer"),
    _opt("adams", "adamax", "AdaMaxOptimizer"),
    _opt("signs", "addsign", "AddSignOptimizer"),
    _opt("signs", "powersign", "PowerSignOptimizer"),
    _opt("lars", "lars_optimizer", "LARSOptimizer"),
    _opt(
        "weight_decay",
        "weight_decay_optimizers",
        "AdamWOptimizer MomentumWOptimizer DecoupledWeightDecayExtension extend_with_decoupled_weight_decay",
    ),
    _opt("wrappers", "moving_average_optimizer", "MovingAverageOptimizer"),
    _opt("wrappers", "variable_clipping_optimizer", "VariableClippingOptimizer"),
    Row(
        "api.nccl",
        into="python.ops.nccl_ops contrib.nccl contrib.nccl.python.ops.nccl_ops",
        names="all_sum all_prod all_min all_max reduce_sum broadcast",
    ),
    Row(
        "api.memory_stats",
        into="contrib.memory_stats contrib.memory_stats.python.ops.memory_stats_ops",
        names="BytesInUse BytesLimit MaxBytesInUse",
    ),
]
