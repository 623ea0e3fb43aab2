"""The callables through which the Keras packages run their graphs."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2


def callable_of(fetches, feeds=(), connections=(), targets=(), session=None, **others):
    options = config_pb2.CallableOptions(
        fetch=[each.name for each in fetches],
        feed=[each.name for each in feeds],
        target=[each.name for each in targets],
        tensor_connection=[{"from_tensor": source.name, "to_tensor": end.name} for source, end in connections],
        **others,
    )
    return (session or tf.Session())._make_callable_from_options(options)


def test_a_feed_may_have_any_shape_and_targets_run():
    x, count = tf.placeholder(tf.float32, [2, 1]), tf.Variable(0)
    session = tf.Session()
    session.run(count.initializer)
    call = callable_of([x * 2], [x], targets=[count.assign_add(1).op], session=session)
    assert [each.tolist() for each in call(np.ones(3, np.float32))] == [[2, 2, 2]]
    assert session.run(count) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="Expected 1 feed tensors, but got 0"):
        call()


def test_a_connection_and_the_fetches_share_one_batch():
    image, label = tf.data.Dataset.range(3).map(lambda n: (n, 10 * n)).make_one_shot_iterator().get_next()
    x, scale = tf.placeholder(tf.int64), tf.placeholder(tf.int64)
    call = callable_of([x + label], [scale], [(image * scale, x)])
    assert [call(2) for _ in range(3)] == [[0], [12], [24]]


def test_bad_connections_are_refused():
    x = tf.placeholder(tf.float32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="int32"):
        callable_of([x * 2], connections=[(tf.constant(1), x)])
    with pytest.raises(tf.errors.InvalidArgumentError, match="fed more than once"):
        callable_of([x * 2], [x], [(tf.constant(1.0), x)])
    with tf.control_dependencies([tf.Variable(0).assign_add(1)]):
        source, result = tf.constant(1.0), x * 2
    with pytest.raises(NotImplementedError, match="both run AssignAdd"):
        callable_of([result], connections=[(source, x)])


def test_each_run_replaces_the_metadata():
    total, metadata = tf.constant(1) + 1, tf.RunMetadata()
    callable_of([total], run_options={"output_partition_graphs": True})(run_metadata=metadata)
    assert metadata.partition_graphs
    callable_of([total])(run_metadata=metadata)
    assert not metadata.ByteSize()
