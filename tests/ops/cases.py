"""How a test row is written and run. This file and the rows also run on real TensorFlow 1.15, under Python 3.7.

A row is a function of tensors and its inputs. It is built in three ways, in which the graph knows less and less:
"constant" inputs, placeholders of known "rank", and placeholders of "unknown" shape. `observe` notes the static
shapes, the values, the gradients and the errors, and `tools/record_rows.py` stores what TensorFlow gives.
"""

import importlib
import pkgutil
import zlib
from pathlib import Path

import numpy as np
import tensorflow as tf

RECORDED = Path(__file__).with_name("recorded")
MODES = ("constant", "rank", "unknown")


class Sample:
    """A random input, which follows from the row's name and the input's position."""

    def __init__(self, draw, dtype):
        self.draw, self.dtype = draw, dtype


def floats(*shape, low=-2.0, high=2.0):
    """Takes each of the row's `dtypes` in turn."""
    return Sample(lambda rng: rng.uniform(low, high, shape), None)


def positive(*shape):
    return floats(*shape, low=0.5, high=2.5)


def ints(*shape, low=-5, high=6, dtype="int32"):
    return Sample(lambda rng: rng.randint(low, high, shape), dtype)


def bools(*shape):
    return Sample(lambda rng: rng.rand(*shape) < 0.5, "bool")


class Case:
    """One row. `function` may return a nest of tensors and ops, and may make variables.

    inputs    samples, arrays, or Python values, which get TensorFlow's default dtypes
    dtypes    what `floats` inputs become; the row runs once for each
    modes     the ways of building that apply
    order     how many derivatives must match finite differences in float64; lower it for a kink or a made-up gradient
    runs      how often to run; each run's values are compared, and then the variables
    want      NumPy function of the inputs, for values that TensorFlow 1.15 cannot give
    """

    def __init__(
        self, name, function, *inputs, dtypes=("float32",), modes=MODES, order=2, runs=1, want=None, tolerance=None
    ):
        self.name, self.function, self.inputs, self.dtypes, self.modes = name, function, inputs, dtypes, modes
        self.order, self.runs, self.want, self.tolerance = order, runs, want, tolerance

    def arrays(self, dtype):
        return [_array(value, dtype, seeded(self.name, index)) for index, value in enumerate(self.inputs)]


def seeded(*words):
    return np.random.RandomState(zlib.crc32(repr(words).encode()))


def _array(value, dtype, rng):
    if isinstance(value, Sample):
        drawn = np.asarray(value.draw(rng))
        if value.dtype is None and dtype.startswith("complex"):
            drawn = drawn + 1j * value.draw(rng)
        if value.dtype is None and "int" in dtype:
            drawn = np.floor(drawn * 3).astype("int64")
        return np.asarray(drawn).astype(value.dtype or dtype)
    array = np.asarray(value)
    if array.dtype.kind in "SU":
        return np.array(value, object)
    narrower = {"float64": "float32", "int64": "int32"}.get(array.dtype.name, array.dtype)
    return array if isinstance(value, (np.ndarray, np.generic)) else array.astype(narrower)


def families():
    return [module.name for module in pkgutil.iter_modules([str(Path(__file__).with_name("rows"))])]


def cases_of(family):
    """Each case of a family under its key in the recording, with its dtype."""
    cases = importlib.import_module("tests.ops.rows." + family).CASES
    keyed = {f"{case.name}/{dtype}": (case, dtype) for case in cases for dtype in case.dtypes}
    assert len(keyed) == sum(len(case.dtypes) for case in cases), f"two rows of {family} have one name"
    return keyed


def build(case, arrays, mode):
    """Returns the input tensors, the flat outputs and the feeds. `mode` may list a mode or a shape for each input."""
    inputs, feeds = [], {}
    for array, known in zip(arrays, mode if isinstance(mode, list) else [mode] * len(arrays)):
        if known == "constant":
            inputs.append(tf.constant(array))
        else:
            shape = [None] * array.ndim if known == "rank" else None if known == "unknown" else known
            inputs.append(tf.placeholder(array.dtype, shape))
            feeds[inputs[-1]] = array
    outputs = tf.nest.flatten(case.function(*inputs), expand_composites=True)
    return inputs, [out if isinstance(out, tf.Operation) else tf.convert_to_tensor(out) for out in outputs], feeds


def is_inexact(tensor):
    return isinstance(tensor, tf.Tensor) and (tensor.dtype.is_floating or tensor.dtype.is_complex)


def weighted_gradients(outputs, values, inputs, seed):
    """The gradients of a randomly weighted sum of the outputs, as dense tensors or None."""
    ys, weights = [], []
    for index, (output, value) in enumerate(zip(outputs, values)):
        if is_inexact(output):
            rng, shape = seeded(seed, index), np.shape(value)
            weight = rng.uniform(0.5, 1.5, shape) + (1j * rng.uniform(-1, 1, shape) if output.dtype.is_complex else 0)
            ys.append(output)
            weights.append(np.asarray(weight).astype(output.dtype.as_numpy_dtype))
    found = tf.gradients(ys, inputs, [tf.constant(weight) for weight in weights]) if ys else [None] * len(inputs)
    return [None if gradient is None else tf.convert_to_tensor(gradient) for gradient in found], ys, weights


def gradients_of(outputs, *inputs):
    """A row's gradients as its results, so that their static shapes, their kinds and their own gradients count."""
    ys = [output * output for output in tf.nest.flatten(outputs, expand_composites=True) if is_inexact(output)]
    sources = [tensor for tensor in inputs if is_inexact(tensor)]
    return [each for each in tf.gradients(ys, sources) if each is not None] if ys and sources else []


def observe(case, dtype, mode, config=None):
    """What happens to a row, as plain data but for the arrays."""
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        try:
            inputs, outputs, feeds = build(case, case.arrays(dtype), mode)
        except Exception as error:
            return {"build_error": type(error).__name__, "error": error}
        tensors = [output for output in outputs if isinstance(output, tf.Tensor)]
        seen = {"shapes": [None if tensor.shape.ndims is None else tensor.shape.as_list() for tensor in tensors]}
        seen["names"] = [tensor.name for tensor in tensors]
        variables = sorted(tf.global_variables() + tf.local_variables(), key=lambda variable: variable.name)
        initialize = tf.variables_initializer(variables) if variables else []
        try:
            session.run(initialize, feeds)
            runs = [session.run(outputs, feeds) for _ in range(case.runs)]
        except tf.errors.OpError as error:
            return dict(seen, run_error=type(error).__name__, error=error)
        seen["values"] = [value for values in runs for value in values if value is not None]
        if variables:
            seen["variables"] = dict(zip([variable.name for variable in variables], session.run(variables)))
        sources = [tensor for tensor in inputs if is_inexact(tensor)]
        if sources:
            try:
                gradients = weighted_gradients(outputs, runs[0], sources, case.name)[0]
                session.run(initialize, feeds)
                found = iter(session.run([each for each in gradients if each is not None], feeds))
                seen["gradients"] = [None if each is None else next(found) for each in gradients]
            except Exception as error:
                seen["error"] = error
        return seen


def encode(value):
    """For `json.dump`."""
    array = np.array(value, object) if isinstance(value, bytes) else np.asarray(value)
    if array.dtype == object:
        data = [item.decode("latin-1") for item in array.flat]
    elif array.dtype.kind in "fc":
        parts = np.ascontiguousarray(array).view(array.real.dtype).ravel().tolist()
        data = [float(f"{part:.{13 if array.real.dtype == 'float64' else 7}g}") for part in parts]
    else:
        data = array.ravel().tolist()
    return {"dtype": array.dtype.name, "shape": array.shape, "data": data}


def decode(item):
    """For `json.load`."""
    if "data" not in item:
        return item
    dtype = np.dtype(item["dtype"])
    if dtype.kind == "O":
        return np.array([text.encode("latin-1") for text in item["data"]], object).reshape(item["shape"])
    return np.array(item["data"], np.zeros(0, dtype).real.dtype).view(dtype).reshape(item["shape"])
