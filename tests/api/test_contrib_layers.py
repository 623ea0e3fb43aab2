"""The rarer parts of contrib.layers and contrib.framework. Literal numbers are TensorFlow's."""

import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

layers, framework, slim = tf.contrib.layers, tf.contrib.framework, tf.contrib.slim


def run(fetches, feeds=None):
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        return session.run(fetches, feeds)


def words():
    return tf.SparseTensor([[0, 0], [0, 1], [2, 0]], ["a", "b", "a"], [3, 2])


def test_a_hash_picks_each_component_of_a_scattered_embedding():
    pool = tf.range(100.0)
    assert run(slim.scattered_embedding_lookup([pool[:50], pool[50:]], ["a", "b"], 3)).tolist() == [
        [18, 0, 81],
        [95, 59, 34],
    ]
    assert run(slim.scattered_embedding_lookup(pool, np.int64([[7]]), 3, hash_key=5)).tolist() == [[[60, 6, 77]]]
    rows = slim.scattered_embedding_lookup_sparse(pool, words(), 3)
    assert run(rows).tolist() == [[56.5, 29.5, 57.5], [92, 94, 71], [18, 0, 81]]


@pytest.mark.parametrize(
    ("kind", "key", "first_row"), [("scattered", [5], [49.5, 46.5, 60]), ("hashed", [], [56.5, 29.5, 57.5])]
)
def test_columns_of_such_embeddings(kind, key, first_row):
    make = getattr(layers, f"{kind}_embedding_column")
    column = make("w", 100, 3, *key, initializer=tf.constant_initializer(np.arange(100.0)))
    assert run(layers.input_from_feature_columns({"w": words()}, [column]))[0].tolist() == first_row
    assert tf.global_variables()[0].op.name == f"input_from_feature_columns/w_{kind}_embedding/weights"


def test_joint_weights_lie_in_the_order_of_the_columns():
    columns = [layers.sparse_column_with_keys("k", ["b", "a"]), layers.sparse_column_with_hash_bucket("w", 5)]
    logits, (weights,), _ = layers.joint_weighted_sum_from_feature_columns({"w": words(), "k": words()}, columns, 1)
    assert weights.op.name == "joint_weighted_sum_from_feature_columns/linear_weights/weights"
    assert run(logits, {weights.value(): 10.0 ** np.arange(7)[:, None]}).ravel().tolist() == [1110100, 0, 1010000]


def test_columns_over_sequences():
    keys, real = layers.sparse_column_with_keys("k", ["a", "b"]), layers.real_valued_column("r")
    example = tf.train.SequenceExample()
    example.context.feature["c"].float_list.value.append(9)
    for step in [b"a"], [b"b", b"a"]:
        example.feature_lists.feature_list["k"].feature.add().bytes_list.value.extend(step)
        example.feature_lists.feature_list["r"].feature.add().float_list.value.append(len(step))
    context, steps = layers.parse_feature_columns_from_sequence_examples(
        example.SerializeToString(), [layers.real_valued_column("c")], [keys, real]
    )
    features = {"k": tf.sparse.expand_dims(steps["k"], 0), "r": steps["r"][None]}
    embedded = layers.embedding_column(keys, 1, initializer=tf.constant_initializer([3, 5]))
    inputs = layers.sequence_input_from_feature_columns(features, [real, layers.one_hot_column(keys), embedded])
    assert [each.tolist() for each in run([context["c"], inputs])] == [[9], [[[3, 1, 0, 1], [4, 1, 1, 2]]]]
    fed = layers.make_place_holder_tensors_for_base_features([keys, real])
    assert isinstance(fed["k"], tf.SparseTensor) and fed["r"].shape.as_list() == [None, 1]


@pytest.mark.parametrize(
    ("kind", "arguments", "losses", "predictions"),
    [
        ("multi_class", [2], [1.2482247, 2.4964495], [1, 0, 1]),
        ("multi_class", [3], [1.789046, 3.578093], [2, 0, 2]),
        ("binary_svm", [], [1.75, 3.5], [1, 0, 1]),
        ("regression", [], [3.125, 6.25], [1, -2, 0.5]),
    ],
)
def test_target_columns(kind, arguments, losses, predictions):
    target = getattr(slim, f"{kind}_target")(*arguments, weight_column_name="w")
    logits = tf.constant([[1.0], [-2.0], [0.5]]) * np.arange(1, target.num_label_columns + 1)
    labels, features = tf.constant([[1], [1], [0]]), {"w": tf.constant([[1.0], [2.0], [3.0]])}
    assert_allclose(run([loss(logits, labels, features) for loss in (target.loss, target.training_loss)]), losses, 1e-6)
    assert run(target.logits_to_predictions(logits)).tolist() == predictions


def test_the_metrics_of_a_binary_target():
    target = layers.multi_class_target(2, weight_column_name="w")
    made = target.get_eval_ops(
        {"w": [[1.0], [2], [3]]}, tf.constant([[1.0], [-2], [0.5]]), tf.constant([[1], [1], [0]])
    )
    found = run({name: update for name, (_, update) in made.items()})
    wanted = {"accuracy": 1 / 6, "accuracy/threshold_0.500000_mean": 1 / 3, "auc": 0.5}
    wanted |= {"labels/prediction_mean": 0.490907, "recall/positive_threshold_0.500000_mean": 0.5}
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, abs=1e-5)
    assert target.problem_type == slim.ProblemType.CLASSIFICATION


def test_a_reversible_block_runs_backwards_with_the_same_variables():
    def scale(x):
        return x * tf.get_variable("w", initializer=2.0)

    block = layers.RevBlock(scale, scale, num_layers=2)
    outputs = block.forward(tf.constant([1.0]), tf.constant([1.0]))
    assert np.ravel(run([outputs, block.backward(*outputs)])).tolist() == [17, 41, 1, 1]
    assert [each.op.name for each in tf.global_variables()][:2] == [
        "revblock/revlayer_0/f/w",
        "revblock/revlayer_0/g/w",
    ]


@pytest.mark.parametrize("kind", ["delta_orthogonal", "orthogonal_1d", "orthogonal_2d", "orthogonal_3d"])
def test_orthogonal_kernels_scale_every_frequency_by_the_gain(kind):
    rank = int(kind[-2]) if kind[-2].isdigit() else 2
    kernel = run(getattr(framework, f"convolutional_{kind}")(2.0, seed=1)([3] * rank + [2, 4]))
    response = np.fft.fftn(kernel, [5] * rank, range(rank))
    assert_allclose(np.linalg.svd(response, compute_uv=False), 2, 1e-5)
    assert (np.count_nonzero(kernel.any((-1, -2))) == 1) == kind.startswith("delta")


def test_initializers_that_follow_vocabularies(tmp_path):
    old, new = str(tmp_path / "old"), str(tmp_path / "new")
    (tmp_path / "old").write_text("a\nb\n")
    (tmp_path / "new").write_text("b\nc\na\n")
    saved = [tf.Variable([[1.0, 2], [3, 4]], name="table"), tf.Variable([5.0, 6], name="bias")]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = tf.train.Saver(saved).save(session, str(tmp_path / "model"))
    nines = tf.constant_initializer(9.0)
    rows = framework.load_embedding_initializer(path, "table", 3, 2, old, new, num_oov_buckets=1, initializer=nines)
    parts = tf.get_variable("rows", [4, 2], initializer=rows, partitioner=tf.fixed_size_partitioner(2))
    assert run(tf.convert_to_tensor(parts)).tolist() == [[3, 4], [9, 9], [1, 2], [9, 9]]
    columns = framework.load_and_remap_matrix_initializer(path, "table", 2, 3, -1, None, None, old, new)
    assert run(columns([2, 3])).tolist() == [[2, 0, 1], [4, 0, 3]]
    assert run(framework.load_linear_multiclass_bias_initializer(path, "bias", 3, old, new)([3, 1])).tolist() == [
        [6],
        [0],
        [5],
    ]


def test_0_12_names_for_buckets_and_fused_convolutions():
    assert run(slim.bucketize(input_tensor=[0.0, 5.0], boundaries=[1.0])).tolist() == [0, 1]
    image, margins = tf.reshape([1.0, 3.0], [1, 1, 2, 1]), [[0, 0], [0, 0], [1, 0], [0, 0]]
    options = tf.ones([1, 2, 1, 1]), "REFLECT", [1] * 4, "VALID"
    assert run(tf.nn.fused_pad_conv2d(image, margins, *options)).ravel().tolist() == [4, 4]
    assert run(tf.nn.fused_resize_and_pad_conv2d(image, [1, 3], margins, *options, True)).ravel().tolist() == [3, 3, 5]


def test_a_bounded_spec():
    spec = framework.BoundedTensorSpec.from_spec(tf.TensorSpec([2], tf.uint8))
    assert (
        spec == framework.BoundedTensorSpec([2], tf.uint8, 0, 255) != framework.BoundedTensorSpec([2], tf.uint8, 0, 9)
    )
    with pytest.raises(ValueError):
        framework.BoundedTensorSpec([2], tf.uint8, [0, 0, 0], 1)


def test_small_names_of_0_12():
    assert tf.graph_util.set_cpu0("/job:a/gpu:1") == "/job:a/device:CPU:0"
    assert tf.qint8 in tf.QUANTIZED_DTYPES and tf.int8 not in tf.QUANTIZED_DTYPES
    assert run(tf.nn.xw_plus_b_v1([[2.0]], [[3.0]], [1.0])).tolist() == [[7]]


def test_an_experimental_function_warns(caplog):
    assert framework.experimental(abs)(-1) == 1
    assert "is experimental" in caplog.text
