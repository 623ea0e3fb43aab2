import io
import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

PIXELS = np.random.RandomState(0).randint(256, size=(48, 20, 3)).astype(np.uint8)


def run(tensor):
    with tf.Session() as session:
        return session.run(tensor)


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def patched(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


PNG, JPEG, GIF, BMP = (saved(PIXELS, kind) for kind in ("PNG", "JPEG", "GIF", "BMP"))
HUGE_PNG = patched(PNG, 8, chunk(b"IHDR" + struct.pack(">IIBB3x", 10**6, 10**6, 8, 2)))
HUGE_JPEG = patched(JPEG, JPEG.index(b"\xff\xc0") + 5, b"\xf0\0\xf0\0")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PNG[:-40], "IDAT chunk is damaged or cut short"),
        (patched(PNG, 90, b"\0\0\0"), "IDAT chunk is damaged"),
        (PNG[:33] + chunk(b"IDATnot zlib"), "Invalid PNG data"),
        (PNG[:8], "Invalid PNG header"),
        (HUGE_PNG, "PNG size too large"),
        (JPEG[:-200], r"cut short after \d+ of 48 rows"),
        (JPEG[:60], "no frame header"),
        (HUGE_JPEG, "JPEG size too large"),
        (GIF[:-200], "Invalid GIF data"),
        (patched(GIF, 6, b"\xff\xff\xff\xff"), "GIF size too large"),
        (BMP[:-9], "Incomplete bmp content"),
        (patched(BMP, 18, b"\xff\xff\xff\x7f"), "BMP size too large"),
        (b"", "Unable to decode bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        run(tf.image.decode_image(data))


def test_a_truncated_jpeg_can_be_taken_in_part():
    whole, cut = run(tf.image.decode_jpeg(JPEG)), JPEG[:-150]
    recovered = run(tf.image.decode_jpeg(cut, try_recover_truncated=True))
    accepted = run(tf.image.decode_jpeg(cut, acceptable_fraction=0.2))
    np.testing.assert_array_equal([recovered[:8], accepted[:8]], [whole[:8]] * 2)
    assert recovered[-1].any() and not accepted[-1].any()
    np.testing.assert_array_equal(run(tf.image.decode_jpeg(JPEG[:-2] + b"\0" * 16)), whole)


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])  # With four inks, the second is no common layout.
def test_cmyk_becomes_rgb(subsampling):
    file = saved(Image.new("RGB", (8, 8), (200, 40, 90)).convert("CMYK"), "JPEG", quality=100, subsampling=subsampling)
    np.testing.assert_allclose(run(tf.image.decode_jpeg(file))[0, 0], [200, 40, 90], atol=1)


def test_jpeg_metadata():
    file = run(tf.image.encode_jpeg(PIXELS, density_unit="cm", x_density=7, y_density=9, xmp_metadata="<note/>"))
    info = Image.open(io.BytesIO(file)).info
    assert (info["jfif_unit"], info["jfif_density"]) == (2, (7, 9))
    assert b"xap/1.0/\0<note/>" in file


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (Image.fromarray(PIXELS).convert("1"), {}),
        (Image.fromarray(PIXELS).quantize(7), {"bits": 4, "transparency": bytes([0, 9, 200])}),
        (Image.fromarray(PIXELS), {"transparency": tuple(PIXELS[0, 0].tolist())}),
    ],
)
def test_png_palettes_and_transparency(image, options):
    file = saved(image, "PNG", **options)
    np.testing.assert_array_equal(run(tf.image.decode_png(file, 4)), Image.open(io.BytesIO(file)).convert("RGBA"))


def test_a_png_with_a_gamma_turns_gray_in_linear_light():
    plain = saved(np.uint8([[[255, 0, 0], [9, 9, 9]]]), "PNG")
    files = plain, plain[:33] + chunk(b"sRGB\0") + plain[33:]
    assert [run(tf.image.decode_png(file, 1)).ravel().tolist() for file in files] == [[76, 9], [147, 9]]


def test_animated_gifs():
    frames = np.uint8([np.full((2, 3, 3), level) for level in (10, 200)])
    file = saved(frames[0], "GIF", save_all=True, append_images=[Image.fromarray(frames[1])])
    np.testing.assert_array_equal(run(tf.image.decode_image(file)), frames)
    np.testing.assert_array_equal(run(tf.image.decode_image(file, expand_animations=False)), frames[0])
    with pytest.raises(tf.errors.InvalidArgumentError, match="Got 2 frames"):
        run(tf.image.decode_png(file))


def test_jpeg_was_decoded_accurately_before_1_0(release):
    file = saved(PIXELS, "JPEG", subsampling="4:4:4")
    fast, accurate = run([tf.image.decode_jpeg(file), tf.image.decode_jpeg(file, dct_method="INTEGER_ACCURATE")])
    release("0.12")
    assert (fast != accurate).any()
    np.testing.assert_array_equal(run(tf.image.decode_jpeg(file)), accurate)
