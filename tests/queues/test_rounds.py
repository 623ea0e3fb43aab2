"""A runner that works on many records at a time gives what it would give one by one."""

import numpy as np
import pytest
import tensorflow as tf

from stillflow.runtime import rounds, stacking

COUNT = 20
IMAGES = np.random.RandomState(0).randint(0, 256, (COUNT, 13), np.uint8)


def feature(**values):
    return tf.train.Example(features={"feature": {"n": {"int64_list": values}}}).SerializeToString()


def from_bytes(record):
    numbers = tf.decode_raw(record, tf.uint8)
    label = tf.cast(numbers[0], tf.int32)
    image = tf.cast(tf.transpose(tf.reshape(numbers[1:], [3, 2, -1]), [1, 2, 0]), tf.float32)
    small, large = image < 99, tf.greater(image, [1, 100, 200])
    x = image / 255 + 0.5
    return [
        tf.where(label > 99, tf.reverse(image, [-2]), image),
        tf.where(small, x, -x),
        tf.where_v2(large, x, 0.0),
        tf.slice(image, [0, label % 2, 1], [2, 1, -1]),
        tf.slice(image, [1, 0, 1], [1, -1, 2]),
        image[None, ..., ::-2][:, 1],
        tf.squeeze(tf.expand_dims(label, 0)) // 7 * [1, 2] - label,
        tf.reduce_sum(x, [0, -1], keepdims=True) + tf.reduce_mean(x) + tf.reduce_max(x, 1)[0] + tf.reduce_min(x, []),
        tf.add(tf.sqrt(x), tf.rsqrt(x)) + tf.exp(x) * tf.log(x) + tf.floor(x) + tf.square(x) + tf.abs(x),
        tf.squared_difference(tf.maximum(x, 1), tf.minimum(x, 0.7)),
        (small & ~large) | (x <= 1) | (x >= 1.4) | tf.equal(label, 3) | tf.not_equal(x, x),
        tf.gather([["a", "b"], ["c", "d"]], label % 2),
        tf.concat([x, x], 0),
        tf.range(label % 3),
        tf.constant("same"),
    ]


def from_line(record):
    number, text = tf.decode_csv(record, [[0.5], ["7"]])
    return [number, text, tf.string_to_number(text)]


def from_example(record):
    dense = tf.parse_single_example(
        record, {"n": tf.FixedLenFeature([2], tf.int64), "s": tf.FixedLenFeature([], "string", "x")}
    )
    return [dense["n"], dense["s"], tf.parse_single_example(record, {"n": tf.VarLenFeature(tf.int64)})["n"].values]


def through_a_runner(session, records, function):
    """The elements that arrive, and the coordinator."""
    source = tf.FIFOQueue(len(records), tf.string, [()])
    session.run([source.enqueue_many([np.array(records, object)]), source.close()])
    parts = function(source.dequeue())
    target, coordinator, elements = (
        tf.FIFOQueue(len(records), [part.dtype for part in parts]),
        tf.train.Coordinator(),
        [],
    )
    take = target.dequeue()
    threads = tf.train.QueueRunner(target, [target.enqueue(parts)]).create_threads(session, coordinator, start=True)
    threads[0].join()
    with coordinator.stop_on_exception():
        while True:
            elements.append(session.run(take))
    return elements, coordinator


@pytest.mark.parametrize(
    ("function", "records"),
    [
        (from_bytes, [row.tobytes() for row in IMAGES]),
        (from_line, [b"%d,%d" % (at, -at) if at % 3 else b"," for at in range(COUNT)]),
        (from_example, [feature(value=[at, -at]) for at in range(COUNT)]),
    ],
)
def test_rounds_give_what_single_runs_give(function, records, monkeypatch):
    done, whole_round = [], rounds.Rounds._round
    monkeypatch.setattr(rounds.Rounds, "_round", lambda self, some: (whole_round(self, some), done.extend(some))[0])
    session, record = tf.Session(), tf.placeholder(tf.string, [])
    elements, coordinator = through_a_runner(session, records, function)
    coordinator.join()
    assert len(done) == len(elements) == COUNT
    parts = function(record)
    for element, value in zip(elements, records):
        for ours, alone in zip(element, session.run(parts, {record: value}), strict=True):
            if np.asarray(alone).dtype.kind == "f":
                np.testing.assert_allclose(ours, alone, rtol=1e-5, strict=True)
            else:
                np.testing.assert_array_equal(ours, alone, strict=True)


def test_the_examples_use_every_rule():
    for function in (from_bytes, from_line, from_example):
        function(tf.placeholder(tf.string, []))
    assert set(stacking.RULES) <= {op.type for op in tf.get_default_graph().get_operations()}


def test_each_record_has_its_own_draw_and_a_seed_gives_the_usual_ones():
    def draws(record):
        return [tf.random_uniform([], seed=1) + tf.string_to_number(record), tf.random_normal([3])]

    session = tf.Session()
    seeded, free = zip(*through_a_runner(session, [b"0"] * COUNT, draws)[0])
    alone = tf.random_uniform([], seed=1)
    assert list(seeded) == [session.run(alone) for _ in range(COUNT)]
    assert len({each.tobytes() for each in free}) == COUNT


def test_the_records_before_a_bad_one_arrive_once():
    records = [b"%d,1" % at for at in range(10)] + [b"x,1", b"11,1"]
    elements, coordinator = through_a_runner(tf.Session(), records, from_line)
    assert [element[0] for element in elements] == list(range(10))
    with pytest.raises(tf.errors.InvalidArgumentError, match="not a valid float: x"):
        coordinator.join()


def test_a_damaged_file_gives_its_good_records_and_then_its_error(tmp_path):
    path = tmp_path / "records"
    with tf.python_io.TFRecordWriter(str(path)) as writer:
        for at in range(10):
            writer.write(b"%d" % at)
    path.write_bytes(path.read_bytes()[:-2])
    record = tf.TFRecordReader().read(tf.train.string_input_producer([str(path)]))[1]
    batch, session, coordinator = (
        tf.train.batch([record], 20, allow_smaller_final_batch=True),
        tf.Session(),
        tf.train.Coordinator(),
    )
    tf.train.start_queue_runners(session, coordinator)
    assert session.run(batch).tolist() == [b"%d" % at for at in range(9)]
    with pytest.raises(tf.errors.DataLossError, match="truncated record at 153 in .*records"):
        coordinator.join()
