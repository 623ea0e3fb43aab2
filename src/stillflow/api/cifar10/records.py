"""Batches of images from CIFAR-10's binary files."""

import os
from types import SimpleNamespace
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import reshape, transpose
from stillflow.api.image.adjustments import per_image_standardization, random_brightness, random_contrast
from stillflow.api.image.geometry import random_flip_left_right, resize_image_with_crop_or_pad
from stillflow.api.parsing.decoders import decode_raw
from stillflow.api.platform.gfile import Exists
from stillflow.api.queues.batching import batch, shuffle_batch
from stillflow.api.queues.producers import string_input_producer
from stillflow.api.queues.readers import FixedLengthRecordReader
from stillflow.api.random.sampling import random_crop
from stillflow.api.summary.summaries import image_summary
from stillflow.graph.dtypes import float32, int32, uint8
from stillflow.ops import Tensor

IMAGE_SIZE, NUM_CLASSES = 24, 10
NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN, NUM_EXAMPLES_PER_EPOCH_FOR_EVAL = 50000, 10000
_SIDE, _CHANNELS, _SHARE_QUEUED = 32, 3, 0.4


def read_cifar10(filename_queue: Any) -> SimpleNamespace:
    """A record is a byte for the label, and then one plane for each colour."""
    key, record = FixedLengthRecordReader(1 + _CHANNELS * _SIDE**2).read(filename_queue)
    numbers = decode_raw(record, uint8)
    label = cast(reshape(numbers[0], [1]), int32)
    image = transpose(reshape(numbers[1:], [_CHANNELS, _SIDE, _SIDE]), [1, 2, 0])
    return SimpleNamespace(height=_SIDE, width=_SIDE, depth=_CHANNELS, key=key, label=label, uint8image=image)


def distorted_inputs(data_dir: str, batch_size: int) -> tuple[Tensor, Tensor]:
    image, label = _example(data_dir, is_test=False)
    image = random_flip_left_right(random_crop(image, [IMAGE_SIZE, IMAGE_SIZE, _CHANNELS]))
    image = per_image_standardization(random_contrast(random_brightness(image, 63), 0.2, 1.8))
    queued = int(NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN * _SHARE_QUEUED)
    return _generate_image_and_label_batch(image, label, queued, batch_size, shuffle=True)


def inputs(eval_data: bool, data_dir: str, batch_size: int) -> tuple[Tensor, Tensor]:
    """The middles of the test images, or of the training images."""
    image, label = _example(data_dir, eval_data)
    image = per_image_standardization(resize_image_with_crop_or_pad(image, IMAGE_SIZE, IMAGE_SIZE))
    queued = int((NUM_EXAMPLES_PER_EPOCH_FOR_EVAL if eval_data else NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN) * _SHARE_QUEUED)
    return _generate_image_and_label_batch(image, label, queued, batch_size, shuffle=False)


def _example(folder: str, is_test: bool) -> tuple[Tensor, Tensor]:
    names = ["test_batch.bin"] if is_test else [f"data_batch_{number}.bin" for number in range(1, 6)]
    paths = [os.path.join(folder, name) for name in names]
    for path in paths:
        if not Exists(path):
            raise ValueError(f"Failed to find file: {path}")
    record = read_cifar10(string_input_producer(paths))
    return cast(record.uint8image, float32), record.label


def _generate_image_and_label_batch(
    image: Tensor, label: Tensor, min_queue_examples: int, batch_size: int, shuffle: bool
) -> tuple[Tensor, Tensor]:
    capacity = min_queue_examples + 3 * batch_size
    if shuffle:
        images, labels = shuffle_batch([image, label], batch_size, capacity, min_queue_examples)
    else:
        images, labels = batch([image, label], batch_size, capacity=capacity)
    image_summary("images", images)
    return images, reshape(labels, [batch_size])
