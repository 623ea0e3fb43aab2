"""What the recorded rows cannot show: older releases, and noise."""

import numpy as np
import pytest
import tensorflow as tf

BYTES = np.uint8([[[0], [100]], [[200], [250]]])


def run(tensor):
    with tf.Session() as session:
        return session.run(tensor)


def test_brightness_was_in_the_images_units_before_0_7(release):
    release("0.6")
    assert run(tf.image.adjust_brightness(BYTES, 10)).ravel().tolist() == [10, 110, 210, 255]
    assert run(tf.image.adjust_brightness(BYTES, 10, 50, 120)).ravel().tolist() == [50, 110, 120, 120]
    assert run(tf.image.adjust_contrast(BYTES, 2.0, max_value=240)).ravel().tolist() == [0, 63, 240, 240]


def test_random_crop_takes_a_height_and_a_width():
    cropped = run(tf.image.random_crop(BYTES, [1, 2]))
    assert cropped.tolist() in (BYTES[:1].tolist(), BYTES[1:].tolist())


def test_bytes_became_floats_before_1_15(release):
    release("1.14")
    want = (BYTES - BYTES.mean()) / BYTES.std()
    for function in (tf.image.per_image_standardization, tf.image.per_image_whitening):
        np.testing.assert_allclose(run(function(BYTES)), want, rtol=1e-5)
    np.testing.assert_allclose(run(tf.image.adjust_gamma(BYTES, 2)), BYTES**2.0 / 255, rtol=1e-5)


def test_a_threshold_of_zero_kept_disjoint_boxes_before_1_15(release):
    release("1.14")
    boxes = [[0.0, 0, 1, 1], [2, 2, 3, 3], [0, 0, 2, 1]]
    assert run(tf.image.non_max_suppression(boxes, [0.9, 0.8, 0.7], 3, 0, "named")).tolist() == [0, 1]


def test_an_empty_box_is_picked_once():
    assert run(tf.image.non_max_suppression([[1.0, 1, 1, 1]], [0.5], 3)).tolist() == [0]


@pytest.mark.parametrize("uniform", [True, False])
def test_a_glimpse_is_filled_with_noise(uniform):
    glimpse = run(tf.image.extract_glimpse(np.float32([BYTES]) + 5, [8, 8], [[0, 0]], uniform_noise=uniform))[0]
    np.testing.assert_array_equal(glimpse[3:5, 3:5], BYTES + 5.0)
    assert 5 <= glimpse.min() < glimpse[:3].mean() < glimpse.max() <= 255


def test_old_keywords_of_contrib_losses():
    loss = tf.contrib.losses.sum_of_squares([1.0, 3], targets=[0.0, 0], weight=2)
    assert run([loss, tf.contrib.losses.sum_of_pairwise_squares([[1.0, 3]], [[0.0, 0]])]) == [10, 2]
    with pytest.raises(ValueError, match="both"):
        tf.contrib.losses.log_loss([1.0], [1.0], weights=1, weight=2)


def test_collections_of_losses():
    assert run(tf.losses.get_regularization_loss()) == 0
    tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, tf.constant(0.5))
    tf.losses.add_loss(tf.constant(2.0))
    tf.losses.hinge_loss([1], [0.0], loss_collection=None)
    with tf.contrib.framework.arg_scope([tf.contrib.losses.add_loss], loss_collection="aside"):
        aside = tf.contrib.losses.absolute_difference([1.0], [5.0])
    assert tf.losses.get_losses(loss_collection="aside") == [aside]
    assert run([tf.losses.get_regularization_loss(), tf.losses.get_total_loss(False)]) == [0.5, 2]
    assert run(tf.contrib.losses.get_total_loss()) == 2.5


def test_confusion_rows_were_predictions_before_1_0(release):
    release("0.12")
    assert run(tf.contrib.metrics.confusion_matrix(predictions=[0], labels=[1])).tolist() == [[0, 1], [0, 0]]
