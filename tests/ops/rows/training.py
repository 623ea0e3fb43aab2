"""Every form of every update op. Scalars are constants, so that only the gradient and the rows vary."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

# For each formula: its variables, its scalars, and which forms it has besides ResourceApply.
ADAM = {"beta1_power": 0.81, "beta2_power": 0.9, "lr": 0.1, "beta1": 0.9, "beta2": 0.95, "epsilon": 0.1}
RMS = {"lr": 0.1, "rho": 0.9, "momentum": 0.5, "epsilon": 5.0}
FTRL = {"lr": 0.5, "l1": 1.5, "l2": 0.2, "lr_power": -0.3}
DENSE, EVERY = ("Apply",), ("Apply", "SparseApply", "ResourceSparseApply")
FORMULAS = {
    "GradientDescent": ("var", {"alpha": 0.1}, DENSE),
    "Momentum": ("var accum", {"lr": 0.1, "momentum": 0.9}, EVERY),
    "KerasMomentum": ("var accum", {"lr": 0.1, "momentum": 0.9}, ("ResourceSparseApply",)),
    "AddSign": ("var m", {"lr": 0.1, "alpha": 1.5, "sign_decay": 0.8, "beta": 0.9}, DENSE),
    "PowerSign": ("var m", {"lr": 0.1, "logbase": 0.7, "sign_decay": 0.8, "beta": 0.9}, DENSE),
    "Adam": ("var m v", ADAM, DENSE),
    "AdamWithAmsgrad": ("var m v vhat", ADAM, ()),
    "AdaMax": ("var m v", {key: value for key, value in ADAM.items() if key != "beta2_power"}, DENSE),
    "Adagrad": ("var accum", {"lr": 0.1}, EVERY),
    "AdagradV2": ("var accum", {"lr": 0.1, "epsilon": 0.2}, EVERY),
    "Adadelta": ("var accum accum_update", {"lr": 0.5, "rho": 0.9, "epsilon": 0.1}, EVERY),
    "RMSProp": ("var ms mom", RMS, EVERY),
    "CenteredRMSProp": ("var mg ms mom", RMS, EVERY),
    "ProximalGradientDescent": ("var", {"alpha": 0.3, "l1": 1.0, "l2": 0.2}, EVERY),
    "ProximalAdagrad": ("var accum", {"lr": 0.3, "l1": 1.0, "l2": 0.2}, EVERY),
    "AdagradDA": (
        "var gradient_accumulator gradient_squared_accumulator",
        {"lr": 0.3, "l1": 0.5, "l2": 0.2, "global_step": 3},
        EVERY,
    ),
    "Ftrl": ("var accum linear", FTRL, EVERY),
    "FtrlV2": ("var accum linear", dict(FTRL, l2_shrinkage=0.1), EVERY),
}


def applying(form, formula, shape=(3, 2), **changes):
    names, scalars, _ = FORMULAS[formula]

    def apply(grad, indices=None):
        arguments = dict(scalars, **changes)
        for index, name in enumerate(names.split()):
            start = np.linspace(0.2, 1.4, int(np.prod(shape))).reshape(shape) + index / 4
            variable = tf.Variable(start, dtype=grad.dtype, name=name, use_resource="Resource" in form)
            arguments[name] = variable.handle if "Resource" in form else variable
        if indices is None:
            arguments["delta" if formula.endswith("GradientDescent") else "grad"] = grad
        else:
            arguments.update(grad=grad, indices=indices)
        for name, value in scalars.items():
            arguments[name] = tf.constant(arguments[name], tf.int64 if isinstance(value, int) else grad.dtype)
        update = getattr(tf.raw_ops, form + formula)(**arguments)
        return getattr(update, "op", update)

    return apply


def case(form, formula, note="", inputs=None, dtypes=("float32",), **changes):
    inputs = inputs or ([floats(3, 2), [2, 0, 2]] if "Sparse" in form else [floats(*changes.get("shape", (3, 2)))])
    function = applying(form, formula, **changes)
    return Case(f"{form}{formula} {note}".strip(), function, *inputs, dtypes=dtypes, order=0, runs=2)


CASES = [
    *(case(form, formula) for formula, (_, _, forms) in FORMULAS.items() for form in ("ResourceApply", *forms)),
    *(case("ResourceApply", formula, "of a scalar", shape=()) for formula in FORMULAS),
    *(case("ResourceApply", name, "nesterov", use_nesterov=True) for name in ("Momentum", "KerasMomentum", "Adam")),
    case("Apply", "Adam", "in other types", dtypes=("float64", "float16")),
    case("Apply", "Adam", "that never forgets", beta2=1.0),
    case("Apply", "Adam", "of nothing", shape=(0, 2)),
    case("Apply", "Adagrad", "frozen", update_slots=False),
    case("Apply", "Ftrl", "with square roots", lr_power=-0.5),
    case("Apply", "ProximalAdagrad", "without penalties", l1=0.0, l2=0.0),
    case("SparseApply", "Momentum", "of distinct rows", [floats(2, 2), np.array([2, 0], "int64")]),
    case("SparseApply", "Adagrad", "of a vector", [floats(4), [1, 1, 0, 1]], shape=(3,)),
    case("SparseApply", "Adagrad", "of no rows", [floats(0, 2), np.zeros(0, "int32")]),
    case("SparseApply", "Momentum", "past the end", [floats(2, 2), [0, 3]]),
    case("SparseApply", "Momentum", "before the start", [floats(2, 2), [0, -1]]),
    case("SparseApply", "Momentum", "with too few rows", [floats(2, 2), [0]]),
    case("SparseApply", "Momentum", "with narrow rows", [floats(2, 1), [0, 1]]),
    case("Apply", "Momentum", "does not broadcast", [floats(2)]),
    case("Apply", "Adam", "does not broadcast", [floats(1, 2)]),
    case("Apply", "GradientDescent", "with a vector of rates", alpha=[0.1, 0.2]),
    case("Apply", "Ftrl", "with a rate of zero", lr=0.0),
    case("Apply", "Ftrl", "with a positive power", lr_power=0.5),
    case("Apply", "ProximalAdagrad", "with a negative penalty", l1=-1.0),
]
