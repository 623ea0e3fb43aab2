import pytest
import tensorflow as tf

RECORD = tf.train.Example(features={"feature": {"a": {"int64_list": {"value": [1, 2]}}}}).SerializeToString()


@pytest.mark.parametrize(
    ("version", "global_names"),
    [
        ("0.9", ["limit_epochs/epochs", "matching_filenames"]),
        ("0.10", ["matching_filenames"]),
        ("1.0", ["matching_filenames"]),
        ("1.1", []),
    ],
)
def test_hidden_variables_are_global_in_old_releases(release, version, global_names):
    release(version)
    tf.train.limit_epochs(1, 2)
    tf.train.match_filenames_once("*")
    assert [variable.op.name for variable in tf.global_variables()] == global_names
    assert len(tf.local_variables()) == 2 - len(global_names)


def test_the_first_interface_of_the_parsers():
    defaults = {"dense_keys": ["a", "b"], "dense_types": [tf.int64] * 2, "dense_defaults": {"b": 7}}
    single = tf.parse_single_example(RECORD, dense_shapes=[[2], []], **defaults)
    positional = tf.parse_example([RECORD], None, ["a"], [tf.int64])
    named = tf.legacy_parse_example([RECORD], sparse_keys=["a"], sparse_types=[tf.int64])
    context, steps = tf.parse_single_sequence_example(
        RECORD,
        context_sparse_keys=["a"],
        context_sparse_types=[tf.int64],
        feature_list_dense_keys=["s"],
        feature_list_dense_types=[tf.float32],
        feature_list_dense_defaults={"s": None},
    )
    fetches = [single["a"], single["b"], positional["a"].values, named["a"].values, context["a"].values, steps["s"]]
    assert [each.tolist() for each in tf.Session().run(fetches)] == [[1, 2], 7, [1, 2], [1, 2], [1, 2], []]


def test_old_keywords_and_positional_names():
    assert tf.train.batch(tensor_list=[1, [2, 3]], batch_size=4)[1].shape == [4, 2]
    assert tf.train.shuffle_batch_join(tensor_list_list=[[1]], batch_size=4, capacity=9, min_after_dequeue=1).shape == [
        4
    ]
    assert tf.decode_csv("1", [[0]], ",", "named")[0].op.name == "named"
    assert tf.FixedLengthRecordReader(1, 0, 0, "reader").reader_ref.op.name == "reader"
