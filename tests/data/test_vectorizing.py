import numpy as np
import pytest
import tensorflow as tf

from stillflow.ops.data.vectorizing import Vectorizer
from tests.data.pipelines import items

D = tf.data.Dataset
MATRICES = np.arange(36, dtype=np.float32).reshape(6, 2, 3)


def examples():
    for n in range(6):
        example = tf.train.Example()
        example.features.feature["raw"].bytes_list.value.append(bytes([n, 1, 2, 3]))
        if n % 2:
            example.features.feature["n"].int64_list.value.append(n)
        yield example.SerializeToString()


def parse(record):
    features = {"raw": tf.FixedLenFeature([], tf.string), "n": tf.FixedLenFeature([], tf.int64, 2)}
    example = tf.parse_single_example(record, features)
    image = tf.cast(tf.reshape(tf.decode_raw(example["raw"], tf.uint8), [2, -1]), tf.float32) / 255
    return image, tf.one_hot(example["n"], 6), example["raw"]


def columns(line):
    first, second, text = tf.decode_csv(line, [[0.0], [7.0], [""]])
    return tf.stack([first, second]), tf.string_to_hash_bucket_fast(text, 99)


FUNCTIONS = {
    "broadcasts": (MATRICES, lambda x: (x * x[0, 1] + x[1], tf.exp(x[0, 0] - np.ones([6, 1], np.float32)))),
    "slices": (MATRICES, lambda x: (x[::-1, 1:], x[..., -1], x[None, 0])),
    "axes": (
        MATRICES,
        lambda x: (tf.transpose(x, [1, 0]), tf.squeeze(tf.expand_dims(x, 0), [-3]), *tf.unstack(x, axis=1)),
    ),
    "joins": (MATRICES, lambda x: (tf.concat([x, -x], 0), tf.stack([x, x], -2))),
    "one_hot": (np.arange(12).reshape(6, 2) % 3, lambda x: tf.one_hot(x, 3, axis=0)),
    "examples": (list(examples()), parse),
    "csv": ([f"{n}.5,,t{n}" for n in range(6)], columns),
}


@pytest.fixture
def batched_chunks(monkeypatch):
    found, results = [], Vectorizer.results
    monkeypatch.setattr(Vectorizer, "results", lambda *args: found.append(results(*args)) or found[-1])
    return found


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_chunk_gives_what_its_elements_give(name, batched_chunks):
    source, function = FUNCTIONS[name]
    mapped = D.from_tensor_slices(source).map(function)
    singly = items(mapped)
    assert len(singly) == 6
    assert not any(batched_chunks)
    assert items(mapped.batch(6).unbatch()) == singly
    assert any(batched_chunks)


def test_an_error_in_a_chunk_keeps_its_place():
    numbers = D.from_tensor_slices(["1", "2", "3", "x", "5", "6"]).map(tf.string_to_number).take(6)
    assert items(numbers.batch(5)) == ["InvalidArgumentError", [5, 6]]


def test_a_false_static_shape_changes_nothing():
    def claim(x):
        x.set_shape([])
        return x + [10, 20]

    assert items(D.from_generator(lambda: [[1, 2]] * 4, tf.int32).prefetch(4).map(claim).batch(4)) == [[[11, 22]] * 4]


def examples_of(*texts):
    for text in texts:
        example = tf.train.Example()
        example.features.feature["text"].bytes_list.value.append(text)
        yield example.SerializeToString()


def text_of(record):
    return tf.parse_single_example(record, {"text": tf.FixedLenFeature([], tf.string)})["text"]


def sum_of_words(text):
    return tf.reduce_sum(tf.string_to_number(tf.string_split([text]).values))


@pytest.mark.parametrize("parallel_calls", [None, 2])
def test_parsing_by_the_chunk_keeps_values_and_random_streams(parallel_calls, batched_chunks):
    large = tf.constant(np.arange(100, dtype=np.float32))  # captured, and not copied

    def load(record):
        return sum_of_words(text_of(record)) + tf.random_uniform([], seed=1) + tf.reduce_sum(large), record

    records = D.from_tensor_slices(list(examples_of(*[b"%d 1" % n for n in range(12)])))
    singly = items(records.map(load))
    assert not any(batched_chunks)
    assert items(records.map(load, parallel_calls).batch(5).unbatch()) == singly  # The last chunk is too short.
    assert any(batched_chunks)


@pytest.mark.parametrize("damaged", [b"\xff", *examples_of(b"x")], ids=["in parsing", "after it"])
def test_an_error_names_its_record_when_parsing_is_by_the_chunk(damaged, tmp_path):
    path = str(tmp_path / "records")
    with tf.python_io.TFRecordWriter(path) as writer:
        for record in [*examples_of(*[b"1"] * 7), damaged, *examples_of(b"1", b"2")]:
            writer.write(record)
    sums = tf.data.TFRecordDataset(path).map(lambda record: sum_of_words(text_of(record))).batch(5)
    batch = sums.make_one_shot_iterator().get_next()
    with tf.Session() as session:
        assert session.run(batch).tolist() == [1] * 5
        with pytest.raises(tf.errors.InvalidArgumentError, match="record 8 of .*records"):
            session.run(batch)


def test_parsing_in_a_branch_waits_for_its_branch(batched_chunks):
    def load(line):
        return tf.cond(tf.equal(line, "none"), lambda: -1, lambda: tf.decode_csv(line, [[0]])[0])

    assert items(D.from_tensor_slices(["1", "2", "3", "4", "none"]).map(load).batch(4)) == [[1, 2, 3, 4], [-1]]
    assert not any(batched_chunks)
