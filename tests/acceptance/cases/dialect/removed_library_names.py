# tensorflow: 1.15
"""NumPy and standard-library names that programs of the time used and later releases removed."""

import collections
import fractions
import imp
import inspect
import random
import time
from distutils.version import LooseVersion

import numpy as np
import tensorflow as tf
from report import report

report("version check", LooseVersion("1.4") <= LooseVersion(tf.__version__) < LooseVersion("2.0"))
report("aliases", [np.zeros(1, kind) for kind in [np.float, np.int, np.bool, np.complex, np.float_, np.long]])
report("aliases are built-ins", [np.float is float, np.int(2.7), np.object is object, np.str(1)])
report("constants", [np.Inf, np.infty, np.NINF, np.NaN, np.math.factorial(4)])
report(
    "functions",
    [
        np.product([2, 3]),
        np.cumproduct([2, 3]),
        np.alltrue([1, 0]),
        np.sometrue([1, 0]),
        np.asscalar(np.array([1.5])),
        np.round_(1.25, 1),
        np.asfarray([1]),
        np.alen([1, 2]),
    ],
)
report("bytes", np.fromstring(np.array([1, 2], np.uint8).tostring(), np.uint8))
report("matrix", np.asarray(np.mat([[1, 2]]) * np.mat([[3], [4]])))
report("ragged list becomes objects", [np.array([[1], [2, 3]]).dtype.kind, np.array([[1], [2, 3]]).shape])
report("scaled weights stay float32", tf.Variable(np.ones(2, np.float32) / np.sqrt(2.0)).dtype.base_dtype.name)

report(
    "abstract classes",
    [
        isinstance({}, collections.Mapping),
        isinstance([], collections.Sequence),
        isinstance(3, collections.Iterable),
        isinstance(len, collections.Callable),
    ],
)
report("gcd", fractions.gcd(12, 18))
report("sample from a set", len(random.sample({1, 2, 3}, 2)))
with open("settings.py", "w") as target:
    target.write("RATE = 0.25\n")
with open("settings.py") as source:
    report("universal newlines", source.read())
settings = imp.load_source("settings", "settings.py")


def layer(inputs, name, gain=2.0):
    return gain * tf.matmul(inputs, tf.Variable(stored[name]["weights"])) + stored[name]["biases"]


spec = inspect.getargspec(layer)
report("getargspec", [spec.args, spec.varargs, spec.keywords, spec.defaults])

rng = np.random.RandomState(10)
np.save("weights.npy", {"dense": {"weights": rng.randn(3, 2), "biases": rng.randn(2)}})
stored = np.load("weights.npy", encoding="latin1", allow_pickle=True).item()

started = time.clock()
x = tf.placeholder(np.float, [None, 3])
report("np.float as a TensorFlow dtype", x.dtype.name)
loss = tf.reduce_mean(tf.square(layer(tf.to_double(x), "dense")))
train = tf.train.GradientDescentOptimizer(settings.RATE / 10).minimize(loss)
feed = {x: rng.randn(4, 3).astype(np.float)}
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    report("losses", [sess.run([train, loss], feed)[1] for _ in range(3)])
report("clock", type(time.clock() - started).__name__)
