import tensorflow as tf

from tests.ops.cases import Case, floats, ints

RANKED = ("constant", "rank")
IMAGE, BYTES = floats(1, 3, 7, 1), ints(1, 3, 4, 2, low=0, high=256, dtype="uint8")
METHODS = ("bilinear", "nearest_neighbor", "bicubic", "area")
FILTERS = ("bilinear", "bicubic", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")


def resizing(suffix, size, **options):
    return lambda x: getattr(tf.image, "resize_" + suffix)(x, size, **options)


def rows(name, size, image=IMAGE, methods=METHODS, **options):
    return [
        Case(f"{method} {name}", resizing(method, size, **options), image, order=2 * (method == "nearest_neighbor"))
        for method in methods
    ]


CASES = [
    *rows("taller and narrower", [7, 3]),
    *rows("with aligned corners", [5, 4], align_corners=True),
    *rows("with half-pixel centres", [8, 3], methods=METHODS[:3], half_pixel_centers=True),
    *rows("to one pixel", [1, 1], floats(2, 2, 3, 2), align_corners=True),
    *rows("from one pixel", [2, 3], floats(1, 1, 1, 2), align_corners=True),
    *rows("of bytes", [2, 6], BYTES),
    *rows("to nothing", [0, 2], methods=METHODS[:2]),
    Case("bilinear of doubles", resizing("bilinear", [2, 4]), IMAGE, dtypes=("float64",), tolerance=1e-5),
    Case("bilinear to a fed size", tf.image.resize_bilinear, IMAGE, [2, 3], order=0),
    Case("bilinear of a wrong rank", resizing("bilinear", [2, 2]), floats(2, 2, 1)),
    Case("images", lambda x: [tf.image.resize_images(x, [2, 3], method) for method in range(4)], BYTES, modes=RANKED),
    Case("one image", resizing("images", [3, 2], method=tf.image.ResizeMethod.NEAREST_NEIGHBOR), floats(2, 3, 2)),
    Case("images of the same size", resizing("images", [3, 4]), BYTES, modes=("constant",)),
    Case("images in proportion", resizing("images", [2, 9], preserve_aspect_ratio=True), BYTES, modes=RANKED),
    Case("images by an unknown method", resizing("images", [2, 2], method=7), BYTES),
    Case("images to a size in floats", resizing("images", [2.0, 2.0]), BYTES),
    Case(
        "through each filter",
        lambda x: [tf.compat.v2.image.resize(x, [4, 3], name, antialias=name != "lanczos5") for name in FILTERS],
        IMAGE,
        modes=["rank"],
        order=0,
    ),
    Case(
        "scaled and shifted",
        lambda x: tf.raw_ops.ScaleAndTranslate(
            images=x, size=[3, 4], scale=[1.5, 0.4], translation=[-0.5, 1.0], kernel_type="box"
        ),
        IMAGE,
        modes=["rank"],
        order=0,
    ),
]
