"""The pixels, samples and tags here are those of TensorFlow 0.12.1 and 1.15.5."""

import io
import wave

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image


def values_of(summary):
    return tf.Summary.FromString(tf.Session().run(summary)).value


@pytest.mark.parametrize(
    ("image", "depth", "pixels"),
    [
        (np.float32([0, 1, 2, 4]), 1, [0, 63, 127, 255]),
        (np.float16([-1, 0, 0.5, 2]), 1, [64, 128, 159, 255]),
        (np.float64([-3, -2, -1, -1]), 1, [1, 43, 85, 85]),
        (np.float32([1e-7, 0]), 1, [0, 0]),
        (np.float32([np.nan, 1, 2, np.inf]), 1, [255, 127, 255, 255]),
        (np.float32([np.nan, 9, 1, 1, 2, 3]), 3, [255, 0, 0, 85, 170, 255]),
        (np.float32([np.nan, 9, 1, 1, 2, 3, 1, 1]), 4, [255, 0, 0, 255, 170, 255, 85, 85]),
        (np.uint8([1, 2, 3]), 3, [1, 2, 3]),
    ],
)
def test_pixels(image, depth, pixels):
    (value,) = values_of(tf.summary.image("a", image.reshape(1, 1, -1, depth)))
    assert (value.image.height, value.image.width, value.image.colorspace) == (1, len(pixels) // depth, depth)
    assert np.ravel(Image.open(io.BytesIO(value.image.encoded_image_string))).tolist() == pixels


def test_samples():
    clip = np.float32([0, 1, -1, 2, 0.5, 1.5 / 32768, -2.5 / 32768, 0.3]).reshape(1, 4, 2)
    (value,) = values_of(tf.summary.audio("a", clip, 8000))
    assert (value.audio.sample_rate, value.audio.num_channels, value.audio.length_frames) == (8000, 2, 4)
    with wave.open(io.BytesIO(value.audio.encoded_audio_string)) as sound:
        assert sound.getparams()[:4] == (2, 2, 8000, 4)
        assert np.frombuffer(sound.readframes(4), np.int16).tolist() == [0, 32767, -32768, 32767, 16384, 2, -3, 9830]


def test_tags():
    with tf.name_scope("tower"):
        tf.summary.image("a b", tf.zeros([4, 1, 1, 1]), 2)
        tf.image_summary("a b", tf.zeros([4, 1, 1, 1]), max_images=1)
        tf.summary.audio("c", tf.zeros([4, 1]), 8, 1)
        tf.audio_summary("c", tf.zeros([1, 1]), 8)
    tags = [value.tag for value in values_of(tf.summary.merge_all())]
    assert tags == ["tower/a_b/image/0", "tower/a_b/image/1", "a b/image", "tower/c/audio", "c/audio/0"]


@pytest.mark.parametrize(
    ("build", "fault"),
    [
        (lambda: tf.summary.image("a", tf.zeros([1, 1, 1, 2])), "last dim 1, 3, or 4"),
        (lambda: tf.summary.image("a", tf.zeros([1, 0, 1, 1])), "at least one pixel"),
        (lambda: tf.summary.image("a", tf.zeros([1, 1, 1, 1]), 0), "at least 1"),
        (lambda: tf.summary.audio("a", tf.zeros([3]), 8), "3-D or 2-D"),
        (lambda: tf.summary.audio("a", tf.zeros([1, 3]), 0), "sample_rate must be > 0"),
        (lambda: tf.summary.audio("a", tf.zeros([1, 3, 0]), 8), "0 channels"),
    ],
)
def test_bad_inputs(build, fault):
    with pytest.raises(tf.errors.InvalidArgumentError, match=fault):
        values_of(build())
