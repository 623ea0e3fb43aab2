import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints, positive

nn = tf.nn
IMAGES, VECTOR = floats(2, 2, 2, 3), floats(3)
MEAN, VARIANCE = [0.5, -1.0, 0.0], [1.0, 0.25, 2.0]


def fused(x, scale, offset, **options):
    return nn.fused_batch_norm(x, scale, offset, **options)[0]


def inference(x, scale, offset):
    return fused(x, scale, offset, mean=MEAN, variance=VARIANCE, is_training=False)


def older(version):
    def normalize(x, scale, offset):
        return getattr(tf.raw_ops, version)(x=x, scale=scale, offset=offset, mean=[], variance=[]).y

    return normalize


def by_hand_with_channels_first(x, scale, offset):
    mean, variance = x.mean((0, 2, 3), keepdims=True), x.var((0, 2, 3), keepdims=True)
    return (x - mean) / np.sqrt(variance + 1e-3) * scale[:, None, None] + offset[:, None, None]


def globally(t, m, v, beta, gamma):
    build = tf.raw_ops.BatchNormWithGlobalNormalization
    inputs = {"t": t, "m": m, "v": v, "beta": beta, "gamma": gamma}
    return [build(variance_epsilon=0.5, scale_after_normalization=scaled, **inputs) for scaled in (False, True)]


def from_statistics(x, shift=None):
    statistics = nn.sufficient_statistics(x, [0, 1], shift)
    return statistics[:3], nn.normalize_moments(*statistics)


CASES = [
    Case("fused", fused, IMAGES, VECTOR, VECTOR, order=3),
    Case("fused statistics", nn.fused_batch_norm, IMAGES, VECTOR, VECTOR, order=0),
    Case(
        "fused statistics of one pixel",
        nn.fused_batch_norm,
        floats(1, 1, 1, 3),
        VECTOR,
        VECTOR,
        order=0,
        tolerance=1e-4,
    ),
    Case("fused with strided vectors", lambda x, both: fused(x, both[:, 0], both[:, 1]), IMAGES, floats(3, 2)),
    Case("fused for inference", inference, IMAGES, VECTOR, VECTOR, order=3),
    Case("fused in half precision", lambda x: fused(x, VARIANCE, MEAN), IMAGES, dtypes=("float16",)),
    Case(
        "fused with channels first",
        lambda *inputs: fused(*inputs, data_format="NCHW"),
        floats(2, 3, 2, 2),
        VECTOR,
        VECTOR,
        want=by_hand_with_channels_first,
    ),
    Case("fused of a wrong rank", fused, floats(2, 3), VECTOR, VECTOR),
    Case("fused with a wrong scale", fused, IMAGES, floats(2), VECTOR, modes=("constant",)),
    Case("FusedBatchNorm", older("FusedBatchNorm"), IMAGES, VECTOR, VECTOR),
    Case("FusedBatchNormV2", older("FusedBatchNormV2"), IMAGES, VECTOR, VECTOR),
    Case("batch", lambda *x: nn.batch_normalization(*x, 1e-3), floats(2, 3), VECTOR, positive(3), VECTOR, VECTOR),
    Case("batch with no scale", lambda *x: nn.batch_normalization(*x, None, None, 0.1), IMAGES, VECTOR, positive(3)),
    Case(
        "batch with global normalization",
        lambda *x: [nn.batch_norm_with_global_normalization(*x, 1e-3, scaled) for scaled in (False, True)],
        *(floats(1, 1, 2, 3), VECTOR, positive(3), VECTOR, VECTOR),
    ),
    Case(  # TensorFlow 1.15 runs this op only in graphs that an old release made.
        "BatchNormWithGlobalNormalization",
        globally,
        *(IMAGES, VECTOR, positive(3), VECTOR, VECTOR),
        want=lambda t, m, v, beta, gamma: [(t - m) / np.sqrt(v + 0.5) * scale + beta for scale in (1, gamma)],
    ),
    Case("lrn", nn.lrn, floats(1, 1, 2, 8), order=3),
    Case("lrn to the power 0.75", lambda x: nn.lrn(x, 2, 2.0, 0.3, 0.75), floats(2, 1, 1, 7)),
    Case("lrn to another power", lambda x: nn.local_response_normalization(x, 1, 1.0, 0.5, 1.3), floats(1, 2, 1, 4)),
    Case("lrn of many channels", lambda x: nn.lrn(tf.tile(x, [1, 1, 1, 40]), 3)[..., ::31], floats(1, 1, 1, 7)),
    Case("lrn of a wrong rank", nn.lrn, floats(2, 3)),
    Case("l2_normalize", lambda x: [nn.l2_normalize(x), nn.l2_normalize(x, dim=-1)], floats(2, 3)),
    Case("l2_normalize of zeros", lambda x: nn.l2_normalize(x, 0), [0.0, 0.0], order=0),
    Case("moments", lambda x: nn.moments(x, [0, -1]), floats(2, 2, 3), dtypes=("float32", "float16"), order=1),
    Case("moments with kept axes", lambda x: nn.moments(x, 1, keep_dims=True), floats(2, 3), order=1),
    Case("weighted_moments", lambda x, weights: nn.weighted_moments(x, [0], weights), floats(3, 2), positive(3, 1)),
    Case("sufficient_statistics", from_statistics, floats(2, 2, 3), modes=("constant", "rank")),
    Case("sufficient_statistics with a shift", from_statistics, floats(2, 2, 3), VECTOR, modes=("constant", "rank")),
    Case("zero_fraction", nn.zero_fraction, ints(3, 4, low=-1, high=2)),
    Case("zero_fraction of nothing", nn.zero_fraction, ints(0)),
]
