"""Activations, convolutions, normalisation, losses, metrics and layers."""

from tools.differential.catalog.entries import SOME_RANK, calls, expression, merged
from tools.differential.draws import REAL

_IMAGES = "{x([n, h, w, c])}"
_VOLUMES = "{x([n, h, w, 3, c])}"
_REDUCTION = (
    "reduction=tf.losses.Reduction.{pick('NONE', 'SUM', 'MEAN', 'SUM_OVER_BATCH_SIZE', 'SUM_BY_NONZERO_WEIGHTS')}"
)
_WEIGHTS = "weights={pick(1.0, 0.5, x([pick(size, 1) for size in s][:1] + s[1:], 'float32', 0))}, " + _REDUCTION
_ROW_WEIGHTS = "weights={pick(1.0, x([n], 'float32', 0), x([n, 1], 'float32', 0))}, " + _REDUCTION
_SEEDED = "tf.glorot_uniform_initializer(seed=1)"
_SAME = "{word('same valid')}"
_CELL = (
    "tf.nn.rnn_cell.{pick('BasicRNNCell(2)', 'GRUCell(2)', 'BasicLSTMCell(2)', 'LSTMCell(2, True, 0.5, num_proj=3)')}"
)
_SEQUENCES = "{x([n, h, c])}, {pick(None, ids([n], h + 1))}, dtype={T!r}"
_SEEDED_SCOPE = f"tf.get_variable_scope().set_initializer({_SEEDED}) or "
_METRICS = (
    "accuracy precision recall true_positives false_negatives mean_absolute_error mean_squared_error "
    "root_mean_squared_error auc"
)

ENTRIES = merged(
    calls("nn.relu nn.relu6", "{x(low=-4, high=8)}", REAL),
    calls("nn.elu nn.selu nn.softplus nn.softsign nn.swish nn.l2_loss nn.zero_fraction", "{x()}"),
    calls("nn.leaky_relu", "{x()}, {pick(0.2, 0.01, 0, 1.5)}", REAL),
    calls("nn.softmax nn.log_softmax", "{x()}, {given(pick(None, a))}", ranks=SOME_RANK),
    calls("nn.crelu", "{x()}, axis={axis()}", ranks=SOME_RANK),
    calls("nn.bias_add", "{x()}, {x(s[-1:])}", REAL, [2, 3, 4]),
    calls("nn.bias_add/NCHW", "{x()}, {x(s[1:2])}, 'NCHW'", ranks=[3, 4]),
    calls("nn.xw_plus_b nn.relu_layer", "{x([n, m])}, {x([m, k])}, {x([k])}"),
    calls("nn.dropout", "{x()}, {pick(0.5, 1, 1.0, 0.9, 0, unit([]))}, {given(pick(None, narrowed()))}, seed={h}"),
    calls("nn.l2_normalize", "{x()}, {axes()}"),
    calls("nn.moments", "{x()}, {attr(some_axes())}, keep_dims={flag()}"),
    calls("nn.weighted_moments", "{x()}, {attr(some_axes())}, {positive()}, keep_dims={flag()}"),
    calls("nn.batch_normalization", "{x()}, {like()}, {like(low=0)}, {pick(None, like())}, {pick(None, like())}, 1e-3"),
    calls("nn.fused_batch_norm", _IMAGES + ", {x([c])}, {x([c])}", ["float32"]),
    expression(
        "nn.fused_batch_norm/inference",
        "tf.nn.fused_batch_norm(" + _IMAGES + ", {x([c])}, {x([c])}, {x([c])}, {positive([c])}, is_training=False)[0]",
        ["float32"],
    ),
    calls("nn.lrn", "{x([n, i, j, h])}, {attr(k)}, {pick(1, 2.0)}, {pick(1, 1e-2)}, {pick(0.5, 0.75, 1)}", ["float32"]),
    calls("nn.top_k", "{x([*s, h])}, {given(between(0, h))}", REAL, [0, 1, 2]),
    calls("nn.in_top_k", "{x([n, h])}, {ids([n], h)}, {given(i)}", ["float32"]),
    calls("nn.embedding_lookup", "{x([h, m])}, {ids(s, h)}, max_norm={pick(None, 1.0)}"),
    calls("nn.embedding_lookup/shards", "[{x([i + 1, m])}, {x([i, m])}], {ids(s, 2 * i + 1)}, {word('mod div')}"),
    calls("nn.conv1d", "{x([n, h, c])}, {x([i, c, k])}, {attr(j)}, {padding()}"),
    calls("nn.conv2d", _IMAGES + ", {x([i, j, c, k])}, {window()}, {padding()}"),
    calls("nn.conv2d/explicit", _IMAGES + ", {x([i, j, c, k])}, {attr(c)}, [[0, 0], {sizes(2)}, {sizes(2)}, [0, 0]]"),
    calls("nn.conv3d", _VOLUMES + ", {x([i, j, 2, c, 2])}, {window(3)}, {padding()}"),
    calls("nn.atrous_conv2d", _IMAGES + ", {x([i, j, c, k])}, {attr(between(1, 2))}, {padding()}"),
    calls("nn.convolution", _IMAGES + ", {x([i, j, c, k])}, {padding()}, {pick('', 'None, ')}{several(2, 1, 2)}"),
    calls(
        "nn.conv2d_transpose",
        "{x([n, -(-h // i), -(-w // i), k])}, {x([j, between(1, 4), c, k])}, {given([n, h, w, c])}, [1, {i}, {i}, 1]",
    ),
    calls("nn.depthwise_conv2d", _IMAGES + ", {x([i, 2, c, k])}, [1, {j}, {j}, 1], {padding()}"),
    calls(
        "nn.separable_conv2d", _IMAGES + ", {x([i, j, c, 2])}, {x([1, 1, c * 2, k])}, [1] * 4, {padding()}, [{i}, 1]"
    ),
    calls("nn.max_pool nn.avg_pool", _IMAGES + ", {window()}, {window()}, {padding()}"),
    calls(
        "nn.max_pool_with_argmax", _IMAGES + ", {window()}, {window()}, {padding()}, include_batch_in_index={flag()}"
    ),
    calls("nn.max_pool3d nn.avg_pool3d", _VOLUMES + ", {window(3)}, {window(3)}, {padding()}", ["float32"]),
    calls("nn.pool", "{x([n, h, c])}, [{i}], {word('MAX AVG')}, {padding()}, {pick('', 'None, ')}[{j}]"),
    calls("nn.dilation2d nn.erosion2d", _IMAGES + ", {x([i, j, c])}, {window()}, {window(2, 2)}, {padding()}"),
    calls("extract_image_patches", _IMAGES + ", {window()}, {window()}, {window(2, 2)}, {padding()}", REAL),
    calls("nn.sigmoid_cross_entropy_with_logits", "labels={unit()}, logits={x()}"),
    calls("nn.weighted_cross_entropy_with_logits", "{unit()}, {x()}, {like(low=0)}"),
    calls("nn.softmax_cross_entropy_with_logits", "labels={unit()}, logits={x()}, dim={attr(a)}", ranks=SOME_RANK),
    calls("nn.softmax_cross_entropy_with_logits_v2", "labels={unit()}, logits={x()}", ranks=SOME_RANK),
    calls("nn.sparse_softmax_cross_entropy_with_logits", "labels={ids(s, h)}, logits={x([*s, h])}", ranks=[0, 1, 1, 2]),
    calls("nn.log_poisson_loss", "{positive()}, {x()}, {flag()}"),
    calls(
        "nn.sampled_softmax_loss nn.nce_loss",
        "{x([6, c])}, {x([6])}, {ids([n, i], 6)}, {x([n, c])}, 2, 6, {i}, remove_accidental_hits={flag()}, "
        "sampled_values=({ids([2], 6, dtype='int64')}, {positive([n, i])}, {positive([2])})",
        ["float32"],
    ),
    calls(
        "nn.ctc_loss",
        "{sparse([c, 2], 'int32', 0)}, {x([h + 2, c, 8])}, {ids([c], h + 3, 3, dtype='int32')}, {flag()}, {flag()}",
        ["float32"],
    ),
    calls("nn.ctc_greedy_decoder", "{x([h, c, 3])}, {ids([c], h + 1, dtype='int32')}, {flag()}", ["float32"]),
    calls(
        "losses.mean_squared_error losses.absolute_difference losses.huber_loss losses.hinge_loss "
        "losses.sigmoid_cross_entropy",
        "{unit()}, {x()}, " + _WEIGHTS,
    ),
    calls("losses.log_loss", "{unit()}, {unit()}, " + _WEIGHTS),
    calls("losses.compute_weighted_loss", "{x()}, " + _WEIGHTS, REAL),
    calls("losses.cosine_distance", "{x([n, m])}, {x([n, m])}, {pick(1, -1)}, " + _ROW_WEIGHTS),
    calls(
        "losses.softmax_cross_entropy", "{unit([n, h])}, {x([n, h])}, label_smoothing={pick(0, 0.1)}, " + _ROW_WEIGHTS
    ),
    calls("losses.sparse_softmax_cross_entropy", "{ids(pick([n], [n, 1]), h)}, {x([n, h])}, " + _ROW_WEIGHTS),
    calls("losses.mean_pairwise_squared_error", "{x()}, {x()}, {pick(1.0, positive(s[:1]))}", ranks=[2, 3]),
    *(
        expression(f"metrics.{name}", f"tf.metrics.{name}({{unit()}}, {{unit()}}, {{pick(None, unit())}})[1]", runs=2)
        for name in _METRICS.split()
    ),
    expression("metrics.mean", "tf.metrics.mean({x()}, {pick(None, 2.0, unit())})[1]", REAL, runs=2),
    calls("layers.flatten", "{x()}", REAL, SOME_RANK),
    calls("layers.dense", "{x()}, {attr(c)}, tf.nn.relu, {flag()}, " + _SEEDED, ranks=[2, 2, 3, 4]),
    calls(
        "layers.conv1d", "{x([n, h, c])}, 2, {attr(i)}, {j}, {word('same valid causal')}, kernel_initializer=" + _SEEDED
    ),
    calls(
        "layers.conv2d layers.conv2d_transpose",
        _IMAGES + f", 2, {{attr([i, j])}}, {{several(2, 1, 3)}}, {_SAME}, kernel_initializer={_SEEDED}",
    ),
    calls("layers.max_pooling2d layers.average_pooling2d", _IMAGES + ", {attr([i, j])}, {attr(c)}, " + _SAME),
    calls("layers.max_pooling1d", "{x([n, h, c])}, {attr(i)}, {attr(j)}, " + _SAME),
    calls("layers.dropout", "{x()}, {pick(0, 0.3)}, seed=1, training={pick(True, False, x([], 'bool'))}"),
    calls(
        "layers.batch_normalization", "{x()}, {attr(a)}, training={pick(True, False, x([], 'bool'))}", ranks=[2, 3, 4]
    ),
    expression("nn.dynamic_rnn", f"{_SEEDED_SCOPE}tf.nn.dynamic_rnn({_CELL}, {_SEQUENCES})"),
    expression(
        "nn.bidirectional_dynamic_rnn",
        f"{_SEEDED_SCOPE}tf.nn.bidirectional_dynamic_rnn({_CELL}, {_CELL}, {_SEQUENCES})",
    ),
)
