"""Compiled kernels at sizes that op rows do not reach: vector tails, tiles, blocks and threads."""

import numpy as np
import pytest
import scipy.special
import tensorflow as tf

from stillflow.backends.native import workers
from tests.native.compiled import assert_tiers_agree, left_to_python, new_session

SPECIAL = [
    0.0,
    -0.0,
    np.inf,
    -np.inf,
    np.nan,
    1,
    -1,
    88.7,
    88.8,
    -87.3,
    -104,
    200,
    -200,
    3e38,
    -3e38,
    1.2e-38,
    709.7,
    709.8,
    -708,
]


@pytest.fixture(autouse=True)
def several_threads(monkeypatch):
    monkeypatch.setattr(workers, "most_threads", lambda: 2)


def fed(*shapes, dtype=np.float32, known=True):
    numbers = np.random.RandomState(0)
    static = [shape if known else (None, *shape[1:]) for shape in shapes]
    feed = {tf.placeholder(dtype, each): numbers.randn(*shape).astype(dtype) for each, shape in zip(static, shapes)}
    return *feed, feed


ELEMENTARY = {
    tf.exp: np.exp,
    tf.expm1: np.expm1,
    tf.log: np.log,
    tf.log1p: np.log1p,
    tf.tanh: np.tanh,
    tf.sigmoid: scipy.special.expit,
    tf.erf: scipy.special.erf,
    tf.sin: np.sin,
    tf.cos: np.cos,
    (lambda x: x**1.7): lambda x: x ** np.float64(np.float32(1.7)),
    (lambda x: x**-5): lambda x: x**-5,
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_elementary_functions_are_right_to_a_few_ulp(dtype):
    every_4099th = np.arange(0x00800000, 0x7F800000, 4099, dtype=np.uint32).view(np.float32)
    values = np.concatenate([every_4099th, -every_4099th, SPECIAL]).astype(dtype) * dtype(1 + 1e-9)
    functions = list(ELEMENTARY)[: None if dtype is np.float32 else 6]
    x, limits = tf.placeholder(dtype, [None]), np.finfo(dtype)
    for function, got in zip(functions, new_session().run([function(x) for function in functions], {x: values})):
        with np.errstate(all="ignore"):
            exact = ELEMENTARY[function](values.astype(np.float64))
            is_finite = np.isfinite(exact.astype(dtype))
            np.testing.assert_array_equal(got[~is_finite], exact.astype(dtype)[~is_finite], str(function))
        np.testing.assert_allclose(got[is_finite], exact[is_finite], 3 * limits.eps, limits.tiny, err_msg=str(function))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_products_of_awkward_sizes(dtype):
    products, feed = [], {}
    for rows, depth, columns in [
        (1, 700, 150),
        (7, 33, 21),
        (131, 700, 37),
        (9, 5000, 20),
        (3, 400, 410),
        (260, 3, 70),
    ]:
        a, b, at, bt, more = fed(
            (rows, depth), (depth, columns), (depth, rows), (columns, depth), dtype=dtype, known=rows < 8
        )
        products += [tf.matmul(a, b), tf.matmul(at, bt, True, True)]
        feed.update(more)
    a, b, more = fed((5, 1, 30, 40), (3, 50, 40), dtype=dtype)
    tiers = assert_tiers_agree([*products, tf.matmul(a, b, transpose_b=True)], [{**feed, **more}], 1e-3)
    assert not left_to_python(tiers)


def test_reductions_across_threads():
    x, feed = fed((301, 67, 19), known=False)
    axes = [None, 0, 1, 2, (0, 1), (0, 2)]
    fetches = [[tf.reduce_sum(x, axis), tf.reduce_max(x, axis), tf.reduce_any(x > 3.5, axis)] for axis in axes]
    assert not left_to_python(assert_tiers_agree([fetches, tf.argmax(x, 1), tf.argmin(x, 2)], [feed], 1e-3))


def test_a_long_sum_does_not_stall():
    x = tf.placeholder(tf.float32, [None, 2])
    assert new_session().run(tf.reduce_sum(x, 0), {x: np.full((3_000_000, 2), 0.1)}) == pytest.approx(300_000, 1e-6)


@pytest.mark.parametrize(
    ("stride", "dilation", "padding"), [(1, 1, "SAME"), (2, 1, "SAME"), (3, 1, "VALID"), (1, 2, "SAME")]
)
def test_convolutions_pooling_and_normalization(stride, dilation, padding):
    x, kernel, depthwise, feed = fed((6, 17, 14, 20), (3, 4, 20, 40), (3, 3, 40, 1), known=False)
    kernel.set_shape([3, 4, 20, 40])
    depthwise.set_shape([3, 3, 40, 1])
    h = tf.nn.conv2d(x, kernel / 10, [1, stride, stride, 1], padding, dilations=[1, dilation, dilation, 1])
    h = tf.nn.depthwise_conv2d(tf.nn.fused_batch_norm(h, tf.ones([40]), tf.zeros([40]))[0], depthwise, [1] * 4, "SAME")
    window = [1, 3, 2, 1], [1, stride, stride, 1], padding
    y = tf.nn.max_pool(h, *window) + tf.nn.avg_pool(h, *window)
    gradients = tf.gradients(tf.reduce_sum(tf.sin(y)) / 100, [x, kernel, depthwise])
    assert not left_to_python(assert_tiers_agree([y, gradients], [feed], 1e-3))


def test_small_systems():
    a, b, feed = fed((4, 5, 5), (4, 5, 2), dtype=np.float64)
    factor = tf.cholesky(tf.matmul(a, a, transpose_b=True))
    fetches = [tf.matrix_solve(a, b), tf.matrix_inverse(a, True), factor, tf.cholesky_solve(factor, b)]
    assert not left_to_python(assert_tiers_agree(fetches, [feed], 1e-7))


def test_integer_division_never_traps():
    x, y = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [None])
    feed = {x: [-(2**31), 7, -7, 7, -7] * 4, y: [-1, 2, 2, -2, -2] * 4}
    assert not left_to_python(assert_tiers_agree([x // y, x % y], [feed], 0))
