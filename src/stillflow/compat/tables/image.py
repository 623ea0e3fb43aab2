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
    Row(
        "api.image.boxes",
        into=_IMAGE,
        names="""crop_and_resize extract_glimpse draw_bounding_boxes sample_distorted_bounding_box non_max_suppression
        non_max_suppression_padded non_max_suppression_with_scores non_max_suppression_overlaps
        combined_non_max_suppression""",
    ),
    Row(
        "api.image.measures", into=_IMAGE, names="total_variation image_gradients sobel_edges psnr ssim ssim_multiscale"
    ),
    Row(
        "api.image.transforms",
        into="contrib.image contrib.image.python.ops.image_ops",
        names="""transform rotate translate angles_to_projective_transforms translations_to_projective_transforms
        flat_transforms_to_matrices matrices_to_flat_transforms compose_transforms connected_components
        bipartite_match""",
    ),
    *(
        Row("api.image.warps", into=f"contrib.image contrib.image.python.ops.{name}", names=name)
        for name in ("dense_image_warp", "interpolate_spline", "sparse_image_warp")
    ),
    Row(
        "api.image.warps",
        into="contrib.image.python.ops.dense_image_warp",
        names="_interpolate_bilinear=interpolate_bilinear",
    ),
]
