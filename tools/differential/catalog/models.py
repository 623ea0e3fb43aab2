"""What models are put together from: layers of other families, distributions, schedules and variable updates."""

from tools.differential.catalog.entries import SOME_RANK, calls, expression, merged
from tools.differential.draws import REAL

_IMAGES = "{x([n, h, w, c])}"
_SEEDED = "tf.glorot_uniform_initializer(seed=1)"
_SAME = "{word('same valid')}"
_STEP = "{pick(0.1, 1, unit([]))}, {pick(between(0, 30), ids([], 30))}, {pick(10, 7, 2.5)}"
_DISTRIBUTIONS = {
    "Normal": "{x()}, {positive(narrowed())}",
    "Laplace": "{like()}, {positive()}",
    "Gamma": "{positive()}, {positive(narrowed())}",
    "Beta": "{positive()}, {positive(narrowed())}",
    "Exponential": "{positive()}",
    "StudentT": "{positive()}, {like()}, {positive(narrowed())}",
    "Uniform": "{x(high=0)}, {like(low=0.5)}",
    "Bernoulli": "{pick('logits', 'probs')}={unit()}",
}
_VARIABLE = "tf.Variable({tensor(numbers(s, T, -2, 2), 'constant')}, use_resource={flag()})"

ENTRIES = merged(
    *(
        expression(
            f"distributions.{name}",
            f"(lambda d, x: [d.log_prob(x), d.entropy(), d.mean(), d.stddev(), d.batch_shape_tensor()])"
            f"(tf.distributions.{name}({parameters}), {{unit(narrowed())}})",
            ["float32", "float64"],
        )
        for name, parameters in _DISTRIBUTIONS.items()
    ),
    *(
        expression(
            f"distributions.{name}/kl",
            f"tf.distributions.{name}({each}).kl_divergence(tf.distributions.{name}({each}))",
        )
        for name, each in _DISTRIBUTIONS.items()
        if name in ("Normal", "Gamma", "Beta", "Bernoulli")
    ),
    expression(
        "distributions.Categorical",
        "(lambda d: [d.log_prob({ids(narrowed(), h)}), d.entropy(), d.mode(), d.sample({given(sizes(i - 1))}, seed=1)])"
        "(tf.distributions.Categorical({pick('logits', 'probs')}={positive([*s, h])}))",
        ranks=[0, 1, 2],
    ),
    calls("train.exponential_decay train.natural_exp_decay train.inverse_time_decay", _STEP + ", 0.9, {flag()}"),
    calls("train.polynomial_decay", _STEP + ", 0.01, {pick(1, 2.0)}, {flag()}"),
    calls("train.cosine_decay train.cosine_decay_restarts train.linear_cosine_decay", _STEP),
    calls("train.piecewise_constant", "{ids([], 9)}, {attr([2, 5])}, [{x([])}, 0.5, 0.1]"),
    calls("assign assign_add assign_sub", _VARIABLE + ", {x()}", REAL),
    calls(
        "scatter_add scatter_sub scatter_mul scatter_max scatter_update",
        _VARIABLE + ", {ids([n], s[0], dtype='int32')}, {x(pick([], [n, *s[1:]]))}",
        REAL,
        SOME_RANK,
    ),
    calls("scatter_nd_add scatter_nd_sub", _VARIABLE + ", {positions([n], s[:i])}, {x([n, *s[i:]])}", REAL, SOME_RANK),
    expression("Variable.__getitem__", _VARIABLE + "[{subscript()}]", REAL),
    calls("assert_equal assert_less assert_greater_equal assert_near", "{like()}, {like()}", REAL, [0, 0, 1, 2]),
    calls("assert_rank assert_rank_at_least", "{x()}, {given(i)}", REAL),
    calls("metrics.mean_iou", "{ids(s, 3)}, {ids(s, 3)}, 3, {pick(None, unit())}", ranks=[1, 2]),
    expression(
        "metrics.precision_at_k", "tf.metrics.precision_at_k({ids([n, i], h, dtype='int64')}, {x([n, h])}, {j})[1]"
    ),
    calls(
        "layers.separable_conv2d",
        _IMAGES + f", 2, {{attr([i, j])}}, {{attr(c)}}, {_SAME}, depth_multiplier={{i}}, "
        f"depthwise_initializer={_SEEDED}, pointwise_initializer={_SEEDED}",
    ),
    calls(
        "layers.conv3d layers.conv3d_transpose",
        f"{{x([n, h, 3, 2, c])}}, 2, {{attr([i, j, 1])}}, {{attr(c)}}, {_SAME}, kernel_initializer={_SEEDED}",
    ),
    calls(
        "layers.conv2d/dilated",
        _IMAGES
        + f", {{attr(2)}}, {{attr(i)}}, 1, {_SAME}, dilation_rate={{attr([j, c])}}, kernel_initializer={_SEEDED}",
    ),
    calls("contrib.layers.fully_connected", f"{{x()}}, {{attr(c)}}, weights_initializer={_SEEDED}", ranks=[2, 2, 3]),
    calls(
        "contrib.layers.conv2d contrib.layers.conv2d_transpose",
        _IMAGES
        + f", {{attr(2)}}, {{attr(pick(i, [i, j]))}}, {{attr(c)}}, {{padding()}}, weights_initializer={_SEEDED}",
    ),
    calls("contrib.layers.max_pool2d contrib.layers.avg_pool2d", _IMAGES + ", {attr([i, j])}, {attr(c)}, {padding()}"),
    calls(
        "contrib.layers.batch_norm",
        "{x()}, 0.9, {flag()}, {flag()}, updates_collections=None, is_training={pick(True, False, x([], 'bool'))}, "
        "fused={pick(None, False)}, zero_debias_moving_mean={chance(0.2)}",
        ranks=[2, 3, 4],
    ),
    calls(
        "contrib.layers.layer_norm contrib.layers.instance_norm contrib.layers.flatten contrib.layers.softmax",
        "{x()}",
        ranks=[2, 3, 4],
    ),
    calls("contrib.layers.one_hot_encoding", "{ids(s, h)}, {given(h)}"),
    expression("contrib.layers.l1_l2_regularizer", "tf.contrib.layers.l1_l2_regularizer({pick(0.1, 0.0)}, 0.5)({x()})"),
    calls(
        "contrib.seq2seq.sequence_loss",
        "{x([n, m, h])}, {ids([n, m], h)}, {unit([n, m])}, {flag()}, {flag()}",
    ),
    calls(
        "contrib.crf.crf_log_likelihood",
        "{x([n, h, c])}, {ids([n, h], c, dtype='int32')}, {ids([n], h + 1, dtype='int32')}, {x([c, c])}",
        ["float32"],
    ),
    calls("contrib.crf.crf_decode", "{x([n, h, c])}, {x([c, c])}, {ids([n], h + 1, 1, dtype='int32')}", ["float32"]),
    calls(
        "keras.losses.binary_crossentropy keras.losses.categorical_crossentropy keras.losses.kld keras.losses.mape "
        "keras.losses.msle keras.losses.logcosh keras.losses.hinge keras.losses.cosine_similarity "
        "keras.metrics.categorical_accuracy keras.metrics.binary_accuracy",
        "{unit()}, {unit()}",
        ranks=SOME_RANK,
    ),
    calls(
        "keras.losses.sparse_categorical_crossentropy",
        "{ids(pick(s, [*s, 1]), h)}, {unit([*s, h])}, {flag()}",
        ranks=[1, 2],
    ),
    calls("keras.backend.dot", "{x([*s, n, m])}, {x([*sizes(j - 1)[:1], m, k])}", ranks=[0, 1]),
    calls(
        "keras.backend.batch_dot",
        "{x([n, *s, m])}, {x([n, m, k])}, {attr(pick(None, [r + 1, 1], [-1, 1]))}",
        ranks=[0, 1],
    ),
    calls("keras.backend.repeat_elements", "{x()}, {attr(i)}, {attr(a)}", ranks=SOME_RANK),
    calls(
        "keras.backend.mean keras.backend.std", "{x()}, {attr(pick(None, a, some_axes()))}, {flag()}", [*REAL, "bool"]
    ),
    calls("keras.backend.relu", "{x()}, {pick(0, 0.1)}, {pick(None, 1, 6)}, {pick(0, 0.5)}"),
)
