import numpy as np
import pytest
import tensorflow as tf

nn = tf.nn
LOGITS, LABELS = np.float32([[2, -1, 0.5]]), np.float32([[0, 1, 0]])
IMAGES = np.random.RandomState(0).randn(2, 4, 4, 3).astype("float32")
FILTER = np.ones([1, 1, 3, 3], "float32")


def run(fetches, feeds=None):
    with tf.Session() as session:
        return session.run(fetches, feeds)


@pytest.mark.parametrize(
    ("build", "name"),
    [
        (lambda x: nn.dropout(x, 0.5), "dropout/mul_1"),
        (lambda x: nn.softmax(x, 1, name="scores"), "scores"),
        (lambda x: nn.crelu(x), "CRelu/Relu"),
        (lambda x: nn.softmax_cross_entropy_with_logits(labels=x, logits=x, name="loss"), "loss/Reshape_2"),
        (lambda x: nn.sigmoid_cross_entropy_with_logits(labels=x, logits=x), "logistic_loss"),
        (lambda x: nn.conv2d_transpose(x, FILTER, IMAGES.shape, 1), "conv2d_transpose"),
        (lambda x: nn.conv1d(x[0], FILTER[0], 1, "SAME"), "conv1d/Squeeze"),
        (lambda x: nn.separable_conv2d(x, FILTER[..., :1], FILTER, [1] * 4, "SAME"), "separable_conv2d"),
        (lambda x: nn.pool(x, [2, 2], "MAX", "SAME"), "max_pool"),
        (lambda x: nn.moments(x, [0])[1], "moments/Squeeze_1"),
        (lambda x: nn.batch_normalization(x, x, x, x, x, 0.1), "batchnorm/add_1"),
        (lambda x: tf.image.resize_images(x, [2, 2]), "resize/ResizeBilinear"),
    ],
)
def test_results_have_tensorflows_names(build, name):
    assert build(tf.constant(IMAGES)).op.name == name


def test_dropout_draws_anew_and_its_gradient_uses_the_same_mask():
    x = tf.ones([4000])
    y = nn.dropout(x, 0.25, seed=1)
    with tf.Session() as session:
        (first, gradient), second = session.run([y, tf.gradients(y, x)[0]]), session.run(y)
    assert set(first) == {0, 4}
    assert first.mean() == pytest.approx(1, abs=0.1)
    assert (first == gradient).all()
    assert (first != second).any()


def test_cross_entropies_take_the_logits_first_by_position():
    log_softmax = LOGITS - np.log(np.exp(LOGITS).sum())
    assert run(nn.softmax_cross_entropy_with_logits(LOGITS, LABELS)) == pytest.approx(-log_softmax[:, 1])
    assert run(nn.softmax_cross_entropy_with_logits(LOGITS.T, LABELS.T, 0)) == pytest.approx(-log_softmax[:, 1])
    assert run(nn.sparse_softmax_cross_entropy_with_logits(LOGITS, [1], "loss")) == pytest.approx(-log_softmax[:, 1])
    sigmoid = np.logaddexp(0, LOGITS) - LOGITS * LABELS
    assert run(nn.sigmoid_cross_entropy_with_logits(LOGITS, LABELS)) == pytest.approx(sigmoid)
    assert run(nn.sigmoid_cross_entropy_with_logits(logits=LOGITS, targets=LABELS)) == pytest.approx(sigmoid)


def test_labels_by_position_beside_named_logits_are_refused():
    with pytest.raises(ValueError, match="named arguments"):
        nn.softmax_cross_entropy_with_logits(LABELS, logits=LOGITS)


def test_weighted_cross_entropy_took_the_logits_first(release):
    want = run(nn.weighted_cross_entropy_with_logits(LABELS, LOGITS, 2))
    release("0.12")
    assert run(nn.weighted_cross_entropy_with_logits(LOGITS, LABELS, 2)) == pytest.approx(want)
    assert run(nn.weighted_cross_entropy_with_logits(LOGITS, targets=LABELS, pos_weight=2)) == pytest.approx(want)
    assert run(nn.weighted_cross_entropy_with_logits(logits=LOGITS, targets=LABELS, pos_weight=2)) == pytest.approx(
        want
    )


def test_a_name_may_come_where_older_releases_had_it():
    assert nn.softmax(LOGITS, "a").op.name == "a"
    assert nn.conv2d(IMAGES, FILTER, [1] * 4, "SAME", None, None, "b").op.name == "b"
    assert nn.depthwise_conv2d(IMAGES, FILTER, [1] * 4, "SAME", "c").op.name == "c"
    assert nn.moments(IMAGES, [0], "d")[0].op.name == "d/Squeeze"


def test_resize_images_takes_height_and_width_apart():
    old = tf.image.resize_images(IMAGES, 3, 2, tf.image.ResizeMethod.BICUBIC, True)
    np.testing.assert_array_equal(*run([old, tf.image.resize_bicubic(IMAGES, [3, 2], True)]))


def test_leaky_relu_learns_its_slope():
    alpha = tf.constant(0.1)
    assert run(tf.gradients(nn.leaky_relu([-2.0, 3.0], alpha), alpha)) == [-2]


def test_a_transposed_convolution_checks_its_channels():
    with pytest.raises(tf.errors.InvalidArgumentError, match="Depth of input"):
        run(nn.conv2d_transpose(IMAGES, FILTER, [2, 4, 4, 4], 1))


def test_bilinear_resizing_keeps_a_flat_colour_exact():
    assert (run(tf.image.resize_bilinear(np.full([1, 7, 7, 1], 255, "uint8"), [23, 11])) == 255).all()


@pytest.mark.parametrize("resize", [tf.image.resize_bilinear, tf.image.resize_bicubic])
def test_the_gradient_of_a_resize_gradient_is_that_resize(resize):
    x, dy = tf.zeros(IMAGES.shape), tf.zeros([2, 3, 7, 3])
    (dx,) = tf.gradients(resize(x, [3, 7]), x, dy)
    np.testing.assert_allclose(*run([tf.gradients(dx, dy, tf.constant(IMAGES))[0], resize(IMAGES, [3, 7])]))


def test_a_long_bias_gradient_in_half_precision_keeps_growing():
    bias = tf.zeros([2], tf.float16)
    assert run(tf.gradients(nn.bias_add(tf.zeros([4096, 2], tf.float16), bias), bias))[0].tolist() == [4096, 4096]


def test_dropout_that_keeps_next_to_nothing_gives_zeros():
    assert tf.Session().run(tf.nn.dropout([1.0, 2.0], tf.constant(1e-10))).tolist() == [0, 0]


def test_the_gradient_of_a_window_of_nans_goes_to_its_first():
    x = tf.fill([1, 2, 3, 1], np.nan)
    [dx] = tf.gradients(tf.nn.max_pool(x, [1, 2, 2, 1], [1, 1, 1, 1], "VALID"), x, np.float32([[[[1], [2]]]]))
    with tf.Session() as session:
        assert session.run(dx)[0, :, :, 0].tolist() == [[1, 2, 0], [0, 0, 0]]
