import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

nn = tf.nn
RANKED, CONSTANT = ("constant", "rank"), ("constant",)
ONES, TWOS = [1, 1, 1, 1], [1, 2, 2, 1]
IMAGE, FILTER = floats(2, 4, 5, 2), floats(3, 2, 2, 2)
TIES = np.ones([1, 3, 3, 1], "float32"), np.zeros([3, 2, 1], "float32")
SMALL = floats(1, 2, 3, 2)
VOLUME, CUBE = floats(1, 3, 4, 2, 2), floats(2, 3, 2, 2, 1)


def calling(function, *arguments, **options):
    return lambda *inputs: function(*inputs, *arguments, **options)


def by_hand(x, filter, dilation=1):
    """A VALID convolution with a stride of 1."""
    reach = [(size - 1) * dilation + 1 for size in filter.shape[:2]]
    windows = np.lib.stride_tricks.sliding_window_view(x, reach, (1, 2))[..., ::dilation, ::dilation]
    return np.einsum("nhwcij,ijco->nhwo", windows, filter)


def channels_first(function, *arguments):
    return lambda x, filter: function(tf.transpose(x, [0, 3, 1, 2]), filter, *arguments, data_format="NCHW")


def patches(*arguments):
    return calling(tf.extract_image_patches, *arguments)


def dilated(x, filter):
    def convolve(grids, rank, padding):
        return nn.conv2d(grids, filter, 1, padding)

    return nn.with_space_to_batch(x, [2, 3], "SAME", convolve, [3, 2])


CASES = [
    Case("same", calling(nn.conv2d, ONES, "SAME"), IMAGE, FILTER, dtypes=("float32", "float64", "float16"), order=3),
    Case("strided", calling(nn.conv2d, 2, "SAME"), IMAGE, FILTER),
    Case("valid with rows left over", calling(nn.conv2d, [2, 3], "VALID"), IMAGE, FILTER),
    Case("filter as wide as the image", calling(nn.conv2d, 2, "VALID"), IMAGE, floats(2, 5, 2, 2)),
    Case("stride over the filter", calling(nn.conv2d, 4, "SAME"), IMAGE, floats(1, 2, 2, 1)),
    Case("filter over the image", calling(nn.conv2d, 1, "SAME"), SMALL, floats(4, 5, 2, 1)),
    Case("explicit padding", calling(nn.conv2d, 2, [[0, 0], [3, 1], [0, 2], [0, 0]]), SMALL, FILTER),
    Case(
        "dilations",
        calling(nn.conv2d, 1, "VALID", dilations=2),
        floats(1, 6, 4, 2),
        FILTER,
        want=lambda x, filter: by_hand(x, filter, 2),
    ),
    Case(
        "channels first",
        channels_first(nn.conv2d, [1, 1, 2, 1], "VALID"),
        floats(1, 5, 4, 2),
        FILTER,
        want=lambda x, filter: by_hand(x, filter)[:, ::2].transpose(0, 3, 1, 2),
    ),
    Case(
        "groups",
        calling(nn.conv2d, 1, "VALID"),
        floats(1, 3, 3, 4),
        FILTER,
        want=lambda x, f: np.concatenate([by_hand(x[..., :2], f[..., :1]), by_hand(x[..., 2:], f[..., 1:])], -1),
    ),
    Case("no images", calling(nn.conv2d, 1, "SAME"), floats(0, 4, 5, 2), FILTER),
    Case("filter too large", calling(nn.conv2d, 1, "VALID"), SMALL, floats(5, 5, 2, 1)),
    Case("wrong channels", calling(nn.conv2d, 1, "SAME"), floats(1, 2, 2, 3), FILTER),
    Case("wrong rank", calling(nn.conv2d, 1, "SAME"), floats(2, 2, 2), FILTER),
    Case("wrong padding", calling(nn.conv2d, 1, "same"), SMALL, FILTER),
    Case("three strides", calling(nn.conv2d, [1, 1, 1], "SAME"), SMALL, FILTER),
    Case("conv1d", calling(nn.conv1d, 2, "SAME"), floats(2, 6, 2), floats(3, 2, 2)),
    Case("conv3d", calling(nn.conv3d, [1, 2, 1, 2, 1], "SAME"), VOLUME, CUBE),
    Case(
        "convolution in 1-D",
        calling(nn.convolution, "SAME", None, [2]),
        floats(1, 6, 2),
        floats(2, 2, 2),
        modes=CONSTANT,
    ),
    Case("convolution in 2-D", calling(nn.convolution, "SAME", [2, 1]), IMAGE, FILTER, modes=RANKED),
    Case("convolution in 3-D", calling(nn.convolution, "SAME", None, [2, 1, 3]), VOLUME, CUBE, modes=CONSTANT),
    Case("convolution strided and dilated", calling(nn.convolution, "SAME", [2, 2], [2, 2]), IMAGE, FILTER),
    Case("atrous", calling(nn.atrous_conv2d, 3, "SAME"), floats(1, 4, 5, 2), FILTER, modes=CONSTANT),
    Case("with_space_to_batch", dilated, floats(1, 4, 5, 2), FILTER, modes=RANKED),
    Case("transposed", calling(nn.conv2d_transpose, [1, 4, 5, 2], TWOS), SMALL, FILTER),
    Case("transposed valid", calling(nn.conv2d_transpose, [1, 6, 7, 2], TWOS, "VALID"), SMALL, FILTER),
    Case("transposed to a fed shape", calling(nn.conv2d_transpose, TWOS), SMALL, FILTER, [1, 3, 6, 2]),
    Case("transposed to a wrong shape", calling(nn.conv2d_transpose, [1, 7, 5, 2], TWOS), SMALL, FILTER),
    Case("transposed to a batch of -1", calling(nn.conv2d_transpose, [-1, 4, 5, 2], TWOS), SMALL, FILTER),
    Case("transposed in 1-D", calling(nn.conv1d_transpose, [1, 6, 1], 2), floats(1, 3, 2), floats(3, 1, 2)),
    Case("transposed in 3-D", calling(nn.conv3d_transpose, [1, 3, 4, 2, 2], 2), floats(1, 2, 2, 1, 1), CUBE),
    Case("conv_transpose", calling(nn.conv_transpose, [1, 3, 5, 2], 2), SMALL, FILTER),
    Case(
        "atrous transposed", calling(nn.atrous_conv2d_transpose, [1, 6, 5, 2], 2, "VALID"), SMALL, FILTER, modes=RANKED
    ),
    Case("backprop input", lambda f, dy: nn.conv2d_backprop_input([1, 4, 5, 2], f, dy, TWOS, "SAME"), FILTER, SMALL),
    Case("backprop filter", lambda x, dy: nn.conv2d_backprop_filter(x, [3, 2, 2, 2], dy, ONES, "SAME"), SMALL, SMALL),
    Case(
        "backprop filter in 3-D",
        lambda x, dy: nn.conv3d_backprop_filter(x, [2, 1, 2, 2, 2], dy, [1] * 5, "SAME"),
        VOLUME,
        VOLUME,
    ),
    Case("depthwise", calling(nn.depthwise_conv2d, TWOS, "SAME"), IMAGE, FILTER, dtypes=("float32", "float64")),
    Case("depthwise dilated", calling(nn.depthwise_conv2d, ONES, "SAME", [2, 3]), SMALL, FILTER, modes=CONSTANT),
    Case(
        "depthwise strided and dilated",
        calling(nn.depthwise_conv2d, TWOS, "SAME", [2, 2]),
        floats(1, 6, 6, 1),
        floats(3, 3, 1, 1),
        modes=CONSTANT,
    ),
    Case("depthwise with wrong channels", calling(nn.depthwise_conv2d_native, ONES, "SAME"), SMALL, floats(1, 1, 1, 2)),
    Case(
        "depthwise backprop input",
        lambda f, dy: nn.depthwise_conv2d_backprop_input([1, 4, 5, 1], f, dy, TWOS, "SAME"),
        floats(3, 2, 1, 2),
        SMALL,
    ),
    Case(
        "depthwise backprop filter",
        lambda x, dy: nn.depthwise_conv2d_backprop_filter(x, [3, 2, 2, 1], dy, ONES, "SAME"),
        SMALL,
        SMALL,
    ),
    Case("separable", calling(nn.separable_conv2d, TWOS, "SAME"), IMAGE, FILTER, floats(1, 1, 4, 1)),
    Case("dilation2d", calling(nn.dilation2d, TWOS, [1, 1, 2, 1], "SAME"), IMAGE, floats(3, 2, 2), order=1),
    Case("dilation2d of ties", calling(nn.dilation2d, ONES, ONES, "SAME"), *TIES, order=0),
    Case(
        "dilation2d of integers", calling(nn.dilation2d, ONES, ONES, "SAME"), SMALL, floats(2, 3, 2), dtypes=("int32",)
    ),
    Case("erosion2d", calling(nn.erosion2d, ONES, ONES, "VALID"), IMAGE, floats(3, 2, 2), order=1),
    Case("patches", patches([1, 3, 2, 1], TWOS, ONES, "SAME"), floats(2, 4, 3, 2), dtypes=("float32", "int32")),
    Case("patches dilated", calling(tf.image.extract_patches, TWOS, ONES, [1, 2, 3, 1], "VALID"), IMAGE),
    Case("patches across channels", patches([1, 1, 1, 2], ONES, ONES, "SAME"), SMALL),
    Case(
        "volume patches",
        calling(tf.extract_volume_patches, [1, 2, 2, 1, 1], [1, 2, 3, 1, 1], "SAME"),
        VOLUME,
        modes=CONSTANT,
    ),
]
