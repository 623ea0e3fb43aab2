import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_nn_ops

from tests.ops.cases import Case, floats

nn = tf.nn
RANKED = ("constant", "rank")
TWOS, THREES = [1, 2, 2, 1], [1, 3, 3, 1]
IMAGE, VOLUME = floats(1, 4, 5, 2, low=-3.0, high=-1.0), floats(1, 3, 4, 2, 2)
WINDOWS = {
    "uneven": (3, 2, "SAME"),
    "uneven with a stride of 1": ([2, 4], 1, "SAME"),
    "uneven with mixed strides": ([3, 2], [2, 1], "SAME"),
    "valid": (2, [3, 2], "VALID"),
    "stride over the window": ([1, 2], 3, "SAME"),
    "window too large": (9, 1, "VALID"),
    "across the batch": ([2, 1, 1, 1], 1, "SAME"),
}


def calling(function, *arguments, **options):
    return lambda x: function(x, *arguments, **options)


def both(name, suffix, x, *arguments, **options):
    return [
        Case(f"{kind} {name}", calling(getattr(nn, f"{kind}_pool{suffix}"), *arguments), x, **options)
        for kind in ("max", "avg")
    ]


def unpool(x, dy):
    return gen_nn_ops.max_pool_grad(x, nn.max_pool(x, 2, 2, "SAME"), dy, TWOS, TWOS, "SAME")


def fed_window(x, ksize, strides):
    return tf.raw_ops.MaxPoolV2(input=x, ksize=ksize, strides=strides, padding="SAME")


CASES = [
    *(case for name, window in WINDOWS.items() for case in both(name, "", IMAGE, *window, order=3)),
    *both("of no images", "", floats(0, 4, 4, 1), 2, 2, "SAME"),
    *both("of a wrong rank", "", floats(4, 4, 1), 2, 2, "SAME"),
    *both("in half precision", "2d", IMAGE, 2, 2, "SAME", dtypes=("float16",)),
    *both("1-D", "1d", floats(2, 6, 1), 3, 2, "SAME"),
    *both("3-D", "3d", VOLUME, [2, 3, 2], [1, 2, 2], "SAME", order=3),
    *both("3-D window over the volume", "3d", VOLUME, 4, 2, "SAME"),
    *both("of any rank", "_v2", VOLUME, 2, 1, "VALID", modes=RANKED),
    Case("max window over the image", calling(nn.max_pool, [7, 6], [4, 2], "SAME"), IMAGE),
    Case(  # TensorFlow's gradient is not that of its own average here.
        "avg window over the image",
        calling(nn.avg_pool, [7, 6], [4, 2], "SAME"),
        IMAGE,
        want=lambda x: np.stack([part.mean((1, 2)) for part in (x[:, :, :4], x, x[:, :, 2:])], 1)[None],
    ),
    Case("max of ties", calling(nn.max_pool, 3, 2, "SAME"), np.ones([1, 4, 4, 1], "float32"), order=0),
    Case("max of ties in 3-D", calling(nn.max_pool3d, 2, 2, "SAME"), np.ones([1, 2, 3, 2, 1], "float32"), order=0),
    Case("max of integers", calling(nn.max_pool, 2, 2, "SAME"), IMAGE, dtypes=("int32",)),
    Case("max across channels", calling(nn.max_pool, [1, 1, 1, 2], [1, 1, 1, 2], "SAME"), floats(1, 1, 2, 4), order=0),
    Case("max with a fed window", fed_window, IMAGE, THREES, TWOS, order=3),
    Case(
        "channels first",
        lambda x: [pool(x, 2, 2, "VALID", "NCHW") for pool in (nn.max_pool, nn.avg_pool)],
        floats(1, 2, 4, 2),
        want=lambda x: [reduce(x.reshape(1, 2, 2, 1, 4), -1) for reduce in (np.max, np.mean)],
    ),
    Case("argmax", calling(nn.max_pool_with_argmax, THREES, TWOS, "SAME"), floats(2, 4, 3, 2), order=3),
    Case(
        "argmax over the batch",
        calling(nn.max_pool_with_argmax, TWOS, [1, 1, 1, 1], "SAME", include_batch_in_index=True),
        floats(2, 2, 3, 2),
    ),
    Case("max_pool_grad", unpool, IMAGE, floats(1, 2, 3, 2), order=3),
    Case(
        "avg_pool_grad", lambda dy: gen_nn_ops.avg_pool_grad([1, 4, 3, 1], dy, THREES, TWOS, "SAME"), floats(1, 2, 2, 1)
    ),
    Case("pool", calling(nn.pool, [3, 2], "MAX", "SAME", strides=[2, 2]), IMAGE, modes=RANKED),
    Case("pool dilated", calling(nn.pool, [2], "AVG", "VALID", [3]), floats(1, 7, 2), modes=RANKED),
    Case("pool dilated with padding", calling(nn.pool, [2, 2], "MAX", "SAME", [2, 2]), IMAGE, modes=RANKED),
]
