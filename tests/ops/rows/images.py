import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints

image = tf.image
FIXED, RANKED = ("constant",), ("constant", "rank")
COLOR, BATCH, GRAY = floats(2, 3, 3, low=0, high=1), floats(2, 3, 4, 1), floats(5, 4, 1)
BYTES = ints(2, 3, 3, low=0, high=256, dtype="uint8")
PHOTO = ints(5, 6, 3, low=0, high=256, dtype="uint8")
EDGE_COLORS = np.float32([[[0, 0, 0], [1, 1, 1], [0.5, 0.5, 0.2], [0.2, 0.5, 0.5], [0.5, 0.2, 0.5], [200, 10, 30]]])


def row(name, function, *inputs, **options):
    return Case(name, function, *inputs, **dict({"order": 0, "modes": RANKED}, **options))


def each(*calls):
    """Calls are names of `tf.image`, with what follows the image."""
    return lambda x: [getattr(image, name)(x, *arguments) for name, *arguments in calls]


def conversions(x):
    return [image.convert_image_dtype(x, dtype, True) for dtype in (tf.uint8, tf.int16, tf.uint16, tf.float64)]


def through_png(x):
    file = image.encode_png(x)
    wide = image.decode_png(file, dtype=tf.uint16)
    return [image.decode_png(file, channels) for channels in (1, 3, 4)] + [wide, image.decode_gif(file)]


def through_jpeg(x):
    full, halved = image.encode_jpeg(x, chroma_downsampling=False), image.encode_jpeg(x, quality=60, progressive=True)
    return [
        image.decode_jpeg(full),
        image.decode_jpeg(full, ratio=2),
        image.decode_jpeg(halved),
        image.decode_jpeg(halved, 1),
        image.decode_jpeg(halved, dct_method="INTEGER_ACCURATE"),
        image.decode_jpeg(halved, fancy_upscaling=False),
        image.decode_and_crop_jpeg(full, [1, 2, 3, 2]),
        image.extract_jpeg_shape(halved),
        image.is_jpeg(full),
        image.decode_image(full, 1, tf.float32),
    ]


def bitmap(height, bits):
    header = np.array([0, 0, 54, 40, 2, height, 1 + (bits << 16), 0, 0, 0, 0, 0, 0], "<i4")
    return np.array(b"BM" + header.tobytes() + bytes(range(1, 17)), object)


COLOR_CHANGES = each(
    ("adjust_brightness", 0.3),
    ("adjust_contrast", 1.7),
    ("adjust_gamma", 0.5, 1.1),
    ("adjust_hue", -0.3),
    ("adjust_saturation", 1.6),
    ("rgb_to_grayscale",),
    ("per_image_standardization",),
)
FLIPS = each(("flip_left_right",), ("flip_up_down",), ("transpose",), ("rot90",), ("rot90", 2), ("rot90", -1))
CROPS = each(
    ("crop_to_bounding_box", 1, 0, 2, 3),
    ("pad_to_bounding_box", 0, 1, 6, 5),
    ("resize_image_with_crop_or_pad", 2, 7),
    ("resize_with_crop_or_pad", 6, 1),
    ("central_crop", 0.4),
    ("resize_image_with_pad", 3, 7),
)
SEEDED = each(
    ("random_brightness", 0.2, 1),
    ("random_contrast", 0.5, 2, 2),
    ("random_hue", 0.4, 3),
    ("random_saturation", 0.1, 0.9, 4),
    ("random_flip_left_right", 5),
    ("random_flip_up_down", 6),
    ("random_crop", [1, 2, 3], 7),
)
SPACES = each(("rgb_to_yiq",), ("yiq_to_rgb",), ("rgb_to_yuv",), ("yuv_to_rgb",))
PAIR = floats(2, 7, 6, 2, low=0.3, high=1), floats(2, 7, 6, 2, low=0.3, high=1)

CASES = [
    row("png", through_png, BYTES),
    row("png with gray and alpha", through_png, ints(2, 2, 2, low=0, high=256, dtype="uint8"), modes=FIXED),
    row("png of 16 bits", through_png, ints(2, 2, 4, low=0, high=2**16, dtype="uint16"), modes=FIXED),
    row("png by content", lambda x: image.decode_image(image.encode_png(x), dtype=tf.float32), BYTES, modes=FIXED),
    row("jpeg", through_jpeg, PHOTO, modes=FIXED),
    row(
        "jpeg quality",
        each(("adjust_jpeg_quality", 40), ("random_jpeg_quality", 20, 90, 3)),
        floats(4, 4, 1, low=0, high=1),
        modes=FIXED,
    ),
    row("jpeg window outside", lambda x: image.decode_and_crop_jpeg(image.encode_jpeg(x), [1, 1, 2, 2]), BYTES),
    row("jpeg of two channels", image.encode_jpeg, np.zeros((2, 2, 2), "uint8")),
    row("bmp", lambda a, b: [image.decode_bmp(a), image.decode_image(b)], bitmap(2, 24), bitmap(-2, 32), modes=FIXED),
    row("bmp cut short", image.decode_bmp, bitmap(3, 24)),
    row("not an image", image.decode_image, "plain text", modes=FIXED),
    row("depths of floats", conversions, [-0.5, 0.0, 0.003, 0.3, 0.999, 1.0, 2.0]),
    row("depths of integers", conversions, np.int32([0, 127, 2**15, 2**23, 2**31 - 1])),
    row("colour of floats", COLOR_CHANGES, COLOR),
    row("colour of bytes", COLOR_CHANGES, BYTES, modes=FIXED),
    row("colour at the edges", each(("adjust_hue", 0.7), ("adjust_saturation", 9.0), ("rgb_to_hsv",)), EDGE_COLORS),
    row("brightness and gamma", each(("adjust_brightness", 0.3), ("adjust_gamma", 0.5)), COLOR),
    row("to hsv", image.rgb_to_hsv, COLOR, order=2),
    row("from hsv", image.hsv_to_rgb, COLOR, dtypes=("float32", "float64")),
    row("hsv of two channels", image.rgb_to_hsv, floats(2, 2), modes=FIXED),
    row("linear colour spaces", SPACES, COLOR, order=1),
    row("grayscale_to_rgb", image.grayscale_to_rgb, GRAY, order=1),
    row("contrast of a batch", lambda x: image.adjust_contrast(x, 0.3), BATCH),
    row(
        "contrast with limits",
        lambda x: tf.raw_ops.AdjustContrast(images=x, contrast_factor=3.0, min_value=0.0, max_value=4.0),
        np.float32([[[1], [2], [3]]]),
        want=lambda x: np.float32([[[0], [2], [4]]]),
    ),
    row("standardization of a batch", image.per_image_standardization, BATCH),
    row("flips", FLIPS, GRAY, order=1),
    row("flips of a batch", FLIPS, BATCH),
    row("flips of unknown rank", each(("flip_up_down",), ("random_flip_left_right", 1)), GRAY, modes=("unknown",)),
    row("flip of a matrix", image.flip_up_down, floats(2, 2)),
    row("rot90 by a tensor", lambda x, k: [image.rot90(x, k + step) for step in range(4)], floats(2, 3, 1), -1),
    row("crops", CROPS, GRAY),
    row("crops of a batch", CROPS, BATCH),
    row("crop of unknown rank", each(("resize_image_with_crop_or_pad", 2, 7)), GRAY, modes=("unknown",)),
    row("crop outside", each(("crop_to_bounding_box", 4, 0, 2, 3)), GRAY),
    row("pad too small", each(("pad_to_bounding_box", 1, 0, 5, 4)), GRAY),
    row("seeded", SEEDED, COLOR, runs=3),
    row("seeded flips of a batch", each(("random_flip_left_right", 3)), floats(6, 1, 2, 1), runs=2),
    row("variation", each(("total_variation",), ("image_gradients",), ("sobel_edges",)), floats(2, 3, 3, 2), order=1),
    row("psnr", lambda a, b: image.psnr(a, b, 255), BYTES, BYTES),
    row(
        "ssim",
        lambda a, b: [image.ssim(a, b, 1.0, 4), image.ssim(a[0], b[0], 1.0, 3), image.psnr(a, b, 1)],
        *PAIR,
        modes=("rank",),
    ),
    row(
        "ssim_multiscale",
        lambda a, b: image.ssim_multiscale(a, a + b / 4, 1.0, [0.3, 0.7], 3),
        *PAIR,
        tolerance=1e-4,
        modes=FIXED,
    ),
    row("ssim of small images", lambda a, b: image.ssim(a, b, 1.0), *PAIR),
]
