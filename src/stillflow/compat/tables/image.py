from stillflow.compat.rows import Row

_IMAGE = "image python.ops.image_ops python.ops.image_ops_impl"

ROWS = [
    Row(
        "api.image.codecs",
        into=f"{_IMAGE} io",
        names="""decode_and_crop_jpeg decode_bmp decode_gif decode_image decode_jpeg decode_png encode_jpeg
        extract_jpeg_shape is_jpeg""",
    ),
    Row("api.image.codecs", into=_IMAGE, names="encode_png adjust_jpeg_quality random_jpeg_quality"),
    Row("api.image.depths", into=_IMAGE, names="convert_image_dtype"),
    Row(
        "api.image.geometry",
        into=_IMAGE,
        names="""flip_left_right flip_up_down random_flip_left_right random_flip_up_down transpose_image
        transpose=transpose_image rot90 random_crop crop_to_bounding_box pad_to_bounding_box central_crop
        resize_image_with_crop_or_pad resize_with_crop_or_pad=resize_image_with_crop_or_pad resize_image_with_pad""",
    ),
    Row(
        "api.image.adjustments",
        into=_IMAGE,
        names="""adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation random_brightness
        random_contrast random_hue random_saturation per_image_standardization per_image_whitening""",
    ),
    Row(
        "api.image.color_spaces",
        into=_IMAGE,
        names="rgb_to_hsv hsv_to_rgb rgb_to_grayscale grayscale_to_rgb rgb_to_yiq yiq_to_rgb rgb_to_yuv yuv_to_rgb",
    ),
]
