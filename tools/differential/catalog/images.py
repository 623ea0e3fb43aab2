"""Images and boxes."""

from tools.differential.catalog.entries import calls, merged

_PIXELS = ("float32", "float32", "float32", "uint8", "uint8", "float64", "float16", "uint16")
_IMAGE = "{x([*s, h, w, c], low=0, high=80 if 'int' in T else 1)}"
_COLOURED = "{x([*s, i, j, 3], low=0, high=80 if 'int' in T else 1)}"
_SIZE = "{given(several(2, 1, 9))}"
_ONE_OR_MANY = (0, 1)

ENTRIES = merged(
    calls(
        "image.resize_bilinear image.resize_nearest_neighbor image.resize_bicubic",
        f"{_IMAGE}, {_SIZE}, {{pick('align_corners', 'half_pixel_centers')}}={{flag()}}",
        _PIXELS,
        [1],
    ),
    calls("image.resize_area", f"{_IMAGE}, {_SIZE}, {{flag()}}", _PIXELS, [1]),
    calls(
        "image.resize_images", f"{_IMAGE}, {_SIZE}, {{between(0, 3)}}, {{flag()}}, {{flag()}}", _PIXELS, _ONE_OR_MANY
    ),
    calls(
        "image.resize_image_with_crop_or_pad image.resize_image_with_pad",
        _IMAGE + ", {given(between(1, 9))}, {given(between(1, 9))}",
        _PIXELS,
        _ONE_OR_MANY,
    ),
    calls(
        "image.flip_left_right image.flip_up_down image.transpose image.per_image_standardization "
        "image.total_variation",
        _IMAGE,
        _PIXELS,
        _ONE_OR_MANY,
    ),
    calls("image.random_flip_left_right", _IMAGE + ", seed={h}", _PIXELS, _ONE_OR_MANY),
    calls("image.rot90", _IMAGE + ", {given(between(-2, 5))}", _PIXELS, _ONE_OR_MANY),
    calls("image.central_crop", _IMAGE + ", {pick(1, 0.5, 0.875, 0.33, 0)}", _PIXELS, _ONE_OR_MANY),
    calls("image.crop_to_bounding_box", _IMAGE + ", {given(1)}, 0, {given(h - 1)}, {given(i)}", _PIXELS, _ONE_OR_MANY),
    calls(
        "image.pad_to_bounding_box", _IMAGE + ", {given(i)}, 1, {given(h + 3)}, {given(w + j)}", _PIXELS, _ONE_OR_MANY
    ),
    calls(
        "image.convert_image_dtype", _IMAGE + ", {word('uint8 float32 int32 uint16')}, {flag()}", _PIXELS, _ONE_OR_MANY
    ),
    calls("image.adjust_brightness image.adjust_hue", _COLOURED + ", {pick(0.1, -0.3, 0, 0.7)}", _PIXELS, _ONE_OR_MANY),
    calls(
        "image.adjust_contrast image.adjust_saturation image.adjust_gamma",
        _COLOURED + ", {pick(0.5, 1, 1.8, 0)}",
        _PIXELS,
        _ONE_OR_MANY,
    ),
    calls("image.random_brightness image.random_hue", _COLOURED + ", 0.2, seed={h}", _PIXELS, _ONE_OR_MANY),
    calls("image.random_contrast image.random_saturation", _COLOURED + ", 0.5, 1.5, seed={h}", _PIXELS, _ONE_OR_MANY),
    calls("image.rgb_to_grayscale", _COLOURED, _PIXELS, _ONE_OR_MANY),
    calls("image.rgb_to_hsv image.hsv_to_rgb image.rgb_to_yuv image.yiq_to_rgb", _COLOURED, ranks=_ONE_OR_MANY),
    calls("image.grayscale_to_rgb", "{x([*s, h, w, 1])}", _PIXELS, _ONE_OR_MANY),
    calls("image.psnr", f"{_IMAGE}, {_IMAGE}, {{pick(1.0, 255)}}", _PIXELS, _ONE_OR_MANY),
    calls("image.ssim", f"{_IMAGE}, {_IMAGE}, {{pick(1.0, 255)}}, filter_size=2", _PIXELS, _ONE_OR_MANY),
    calls("image.sobel_edges image.image_gradients", _IMAGE, ranks=[1]),
    calls(
        "image.crop_and_resize",
        "{x([i, h, w, c])}, {x([n, 4], 'float32', -0.2, 1.2)}, {ids([n], i, dtype='int32')}, "
        "{given(several(2, 1, 4))}, {word('bilinear nearest')}, {pick(0, 0.5)}",
        _PIXELS,
    ),
    calls(
        "image.non_max_suppression",
        "{unit([h, 4])}, {x([h])}, {given(w)}, {pick(0.5, 0.1, 0.0, 1.0)}, {pick('-np.inf', 0.0)}",
        ["float32"],
    ),
    calls(
        "image.extract_glimpse",
        "{x([n, h, w, c])}, [{i}, {j}], {unit([n, 2])}, {flag()}, noise='zero', uniform_noise=False",
        ["float32"],
    ),
)
