from stillflow.compat.rows import Fallback, Row

_OPTIMIZER_HOMES = {
    "GradientDescentOptimizer": "gradient_descent",
    "MomentumOptimizer": "momentum",
    "AdagradOptimizer": "adagrad",
    "AdagradDAOptimizer": "adagrad_da",
    "AdadeltaOptimizer": "adadelta",
    "RMSPropOptimizer": "rmsprop",
    "FtrlOptimizer": "ftrl",
    "ProximalAdagradOptimizer": "proximal_adagrad",
    "ProximalGradientDescentOptimizer": "proximal_gradient_descent",
}
_TRAIN = "train python.training.training"

ROWS = [
    *(
        Row("api.train.optimizers", into=f"{_TRAIN} python.training.{home}", names=name)
        for name, home in _OPTIMIZER_HOMES.items()
    ),
    Row("api.train.adam", into=f"{_TRAIN} python.training.adam", names="AdamOptimizer"),
    Row("api.train.optimizer", into=f"{_TRAIN} python.training.optimizer", names="Optimizer"),
    Row(
        "api.train.optimizer",
        into="python.training.optimizer",
        names="_deduplicate_indexed_slices=sum_repeated_rows",
    ),
    Row("api.train.optimizer_state", into="python.training.optimizer", names="_var_key=slot_key"),
    Row(
        "api.train.slots",
        into="python.training.slot_creator",
        names="create_slot create_slot_with_initializer create_zeros_slot",
    ),
    Row(
        "api.train.schedules",
        into=f"{_TRAIN} python.training.learning_rate_decay",
        names="""exponential_decay natural_exp_decay inverse_time_decay polynomial_decay cosine_decay
        cosine_decay_restarts linear_cosine_decay noisy_linear_cosine_decay piecewise_constant
        piecewise_constant_decay=piecewise_constant""",
    ),
    Row("api.train.global_step", into=f"{_TRAIN} python.training.training_util", names="global_step"),
    Row(
        "api.train.global_step",
        into=f"{_TRAIN} python.training.training_util contrib.framework",
        names="get_global_step create_global_step get_or_create_global_step assert_global_step",
    ),
    Row(
        "api.train.moving_averages", into=f"{_TRAIN} python.training.moving_averages", names="ExponentialMovingAverage"
    ),
    Row(
        "api.train.moving_averages",
        into="python.training.moving_averages",
        names="assign_moving_average weighted_moving_average",
    ),
    Fallback("stillflow.api.train.training_ops:updates", into="python.training.training_ops"),
]
