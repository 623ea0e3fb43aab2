"""`slim.data`, from a record file to a prefetched batch."""

import numpy as np
import pytest
import tensorflow as tf

slim = tf.contrib.slim
handlers = slim.tfexample_decoder
PIXELS = np.arange(6, dtype=np.uint8).reshape(1, 2, 3)
SIDES = ["ymin", "xmin", "ymax", "xmax"]


def record(image, kind, label):
    example = tf.train.Example()
    feature = example.features.feature
    feature["image/encoded"].bytes_list.value.append(image)
    feature["image/format"].bytes_list.value.append(kind)
    feature["label"].int64_list.value.extend(label)
    feature["ids"].int64_list.value.extend([0, 2])
    for number, side in enumerate(SIDES):
        feature[side].float_list.value.extend([number, number + 10])
    return example.SerializeToString()


def test_items_come_from_files_through_queues(tmp_path):
    with tf.Session() as session, tf.python_io.TFRecordWriter(str(tmp_path / "a.records")) as writer:
        writer.write(record(session.run(tf.image.encode_png(PIXELS)), b"png", [7]))
        writer.write(record(PIXELS.tobytes(), b"raw", []))
    features = {side: tf.VarLenFeature(tf.float32) for side in SIDES}
    features |= {key: tf.VarLenFeature(tf.int64) for key in ("label", "ids")}
    features |= {key: tf.FixedLenFeature([], tf.string) for key in ("image/encoded", "image/format")}
    items = {
        "image": handlers.Image(shape=[1, 2, 3]),
        "boxes": handlers.BoundingBox(),
        "label": handlers.BackupHandler(handlers.Tensor("label"), handlers.Tensor("ids")),
        "column": handlers.Tensor("xmin", shape=[2, 1]),
        "spread": handlers.SparseTensor("ids", "xmin", shape=[3], densify=True, default_value=-1),
    }
    decoder = handlers.TFExampleDecoder(features, items)
    dataset = slim.dataset.Dataset(str(tmp_path / "*.records"), tf.TFRecordReader, decoder, 2, {}, num_classes=9)
    provider = slim.dataset_data_provider.DatasetDataProvider(dataset, shuffle=False)
    element = slim.prefetch_queue.prefetch_queue(
        dict(zip(items, provider.get(list(items)))), dynamic_pad=True
    ).dequeue()
    with tf.Session() as session, slim.queues.QueueRunners(session):
        found = [{key: value.tolist() for key, value in session.run(element).items()} for _ in range(2)]
    shared = {
        "image": PIXELS.tolist(),
        "boxes": [[0, 1, 2, 3], [10, 11, 12, 13]],
        "column": [[1], [11]],
        "spread": [1, -1, 11],
    }
    assert found == [shared | {"label": [7]}, shared | {"label": [0, 2]}]
    assert (dataset.num_classes, provider.num_samples()) == (9, 2)
    with pytest.raises(ValueError, match=r"Item \[mask\] is invalid"):
        provider.get(["mask"])
    with pytest.raises(ValueError, match="No data files found"):
        slim.parallel_reader.get_data_files(str(tmp_path / "*.other"))
