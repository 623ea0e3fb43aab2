"""Old signatures and behaviour that no subject's own tests cover."""

import os

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import control_flow_ops

from stillflow.graph import registry


def run(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


@pytest.mark.parametrize(("version", "shape"), [("0.12", "(?, 4)"), ("1.15", "<unknown>")])
def test_the_product_of_an_unknown_rank_and_a_matrix(release, version, shape):
    release(version)
    assert str(tf.matmul(tf.placeholder(tf.float32), tf.ones([3, 4])).get_shape()) == shape


@pytest.mark.parametrize(
    ("version", "options", "files"),
    [
        ("0.7", {}, ["checkpoint", "m-2"]),
        ("0.11", {}, ["checkpoint", "m-2", "m-2.meta"]),
        ("0.11", {"write_version": 2}, ["checkpoint", "m-2.data-00000-of-00001", "m-2.index", "m-2.meta"]),
        ("1.15", {"write_version": 1}, ["checkpoint", "m-2", "m-2.meta"]),
    ],
)
def test_the_files_of_a_checkpoint(release, tmp_path, version, options, files):
    release(version)
    count = tf.Variable(0, name="count")
    saver, session = tf.train.Saver(max_to_keep=1, **options), tf.Session()
    for step in range(3):
        count.load(step, session)
        path = saver.save(session, tmp_path / "m", step)
    assert sorted(os.listdir(tmp_path)) == files
    assert tf.train.latest_checkpoint(tmp_path) == path == str(tmp_path / "m-2")
    assert tf.train.NewCheckpointReader(path).get_tensor("count") == 2
    with tf.Session() as other:
        saver.restore(other, path)
        assert count.eval() == 2


def test_a_sparse_tensors_shape_was_a_tensor(release):
    sparse = tf.SparseTensor([[0, 1]], [5], shape=[2, 3])
    assert sparse.shape.as_list() == [2, 3] and not hasattr(run(sparse), "shape")
    release("0.12")
    assert sparse.shape is sparse.dense_shape
    assert run(tf.sparse_add(sparse, sparse)).shape.tolist() == [2, 3]
    assert tf.SparseTensorValue([[0]], [1], shape=[2]) == ([[0]], [1], [2])
    with pytest.raises(TypeError, match="dense_shape"):
        tf.SparseTensor([[0]], [1])


@pytest.mark.parametrize("loop", [tf.while_loop, control_flow_ops.While])
def test_parallel_iterations_came_fourth(loop):
    x = tf.constant(3.0)
    square = lambda y: y < 50, lambda y: y * y, [x]
    assert run(tf.gradients(loop(*square, 1), x)) == [108]
    assert tf.gradients(loop(*square, 1, back_prop=False), x) == [None]
    assert loop(*square, 1, True, "before").name.startswith("before/")
    assert loop(*square, 1, True, True, "after").name.startswith("after/")


def test_a_name_in_its_old_place():
    x = tf.ones([1, 1, 1, 1])
    layout = [1] * 4, "SAME"
    made = [
        tf.pack([x, x], "n"),
        tf.unpack(x, 1, "n")[0],
        tf.arg_max(x, 0, "n"),
        tf.cond(tf.constant(True), lambda: x, lambda: x, "n"),
        tf.scan(tf.add, x, None, 10, True, False, True, "n"),
        tf.nn.conv2d(x, x, *layout, True, "n"),
        tf.nn.conv2d(x, x, *layout, True, "NHWC", "n"),
        tf.nn.depthwise_conv2d(x, x, *layout, "n"),
        tf.nn.max_pool(x, [1] * 4, *layout, "n"),
        tf.nn.max_pool3d([x], [1] * 5, [1] * 5, "SAME", "n"),
        tf.nn.bias_add(x, [1.0], "n"),
        tf.nn.moments(x, [0], "n")[0],
    ]
    assert [tensor.name[0] for tensor in made] == ["n"] * len(made)
    assert tf.nn.max_pool(x, [1] * 4, *layout, "NCHW").op.get_attr("data_format") == b"NCHW"
    assert tf.train.ExponentialMovingAverage(0.9, None, "n").name == "n"


def test_log_poisson_loss_took_the_input_first(release):
    release("0.12")
    losses = tf.nn.log_poisson_loss(0.0, 2.0), tf.nn.log_poisson_loss(0.0, targets=2.0)
    assert run(losses) == (1.0, 1.0)


def test_short_error_phrases(release):
    release("0.12")
    with pytest.raises(ValueError, match="two structures don't have the same number of elements"):
        tf.scan(lambda total, row: (total, total), np.arange(3), np.array(1))
    with pytest.raises(TypeError, match="two structures don't have the same sequence type"):
        tf.map_fn(lambda row: [row, row], np.arange(3), (tf.int64, tf.int64))
    with pytest.raises(TypeError, match="'Tensor' object is not iterable"):
        list(tf.zeros([2]))


def test_a_number_left_of_a_dimension(release):
    release("1.7")
    with pytest.raises(TypeError, match="unsupported operand"):
        2 * tf.Dimension(3)
    assert tf.Dimension(3) * 2 == 6
    release("1.7", rivals=["1.8"])
    assert 2 * tf.Dimension(3) == 6


def test_integers_had_gradients(release):
    i, x = tf.constant(3), tf.constant(2.0)
    assert tf.gradients(i * i, i) == [None]
    release("1.8")
    assert run(tf.gradients(i * i, i)) == [6]
    assert tf.gradients([tf.to_int32(x), tf.to_float(i)], [x, i]) == [None, None]


def test_one2many_took_one_cell(release):
    release("0.12")
    steps = [tf.constant([0])]
    outputs, _ = tf.nn.seq2seq.one2many_rnn_seq2seq(steps, {"a": steps}, tf.nn.rnn_cell.GRUCell(2), 3, {"a": 4}, 2)
    assert run(outputs)["a"][0].shape == (1, 4)
    name = "one2many_rnn_seq2seq/one2many_decoder_a/embedding_rnn_decoder/rnn_decoder/GRUCell/Gates/Linear/Matrix"
    assert name in [variable.op.name for variable in tf.all_variables()]


@pytest.mark.parametrize(("version", "shard"), [("0.6", [6, 4]), ("0.7", [3, 8])])
def test_the_first_home_of_rnns_and_how_shards_are_cut(release, version, shard):
    from tensorflow.models.rnn import linear, rnn, rnn_cell, seq2seq

    release(version)
    outputs, _ = rnn.rnn(rnn_cell.LSTMCell(2, 4, num_unit_shards=2), [tf.ones([1, 4])], dtype=tf.float32)
    assert [variable.shape for variable in tf.all_variables()[:2]] == [shard, shard]
    assert run(linear.linear(outputs, 5, True)).shape == (1, 5)
    assert seq2seq is tf.nn.seq2seq


def test_a_registered_shape_function(monkeypatch):
    monkeypatch.setitem(registry.registered_shapes, "PyFunc", None)
    tf.RegisterShape("PyFunc")(lambda op: [op.inputs[0].get_shape()])
    assert tf.py_func(np.negative, [tf.ones([2, 3])], tf.float32).shape == [2, 3]


@pytest.mark.parametrize(("version", "number"), [("0.11", 16), ("0.12", 17), ("1.1", 21), ("1.10", 26), ("1.15", 134)])
def test_the_producer_number(release, version, number):
    release(version)
    assert tf.GRAPH_DEF_VERSION == tf.Graph().as_graph_def().versions.producer == number


def test_old_names_and_keywords():
    batch = np.float32([[[4, 0], [0, 9]]])
    values = run([tf.batch_self_adjoint_eigvals(batch), tf.batch_self_adjoint_eig(batch)[0], tf.batch_svd(batch)[0]])
    assert np.ravel(values).tolist() == [4, 9, 4, 9, 9, 4]
    assert run(tf.batch_matrix_transpose(tf.batch_cholesky(batch))).ravel().tolist() == [2, 0, 0, 3]
    product = run(tf.sparse_matmul(tf.to_bfloat16(batch[0]), batch[0]))
    np.testing.assert_array_equal(product, batch[0] ** 2, strict=True)
    assert tf.convert_to_tensor(tf.Variable(1), as_ref=True).op.type == "VariableV2"
    assert tf.image.resize_images(tf.ones([2, 2, 1]), 3, 4).shape == [3, 4, 1]
    assert tf.nn.deconv2d is tf.nn.conv2d_transpose


@pytest.mark.parametrize(
    ("model", "before", "after"),
    [
        ("embedding_rnn_seq2seq", [5, 6], {"output_projection": None, "feed_previous": True}),
        ("embedding_tied_rnn_seq2seq", [5], {"output_projection": None, "feed_previous": True}),
        ("embedding_attention_seq2seq", [5, 6], {"num_heads": 2, "output_projection": None, "feed_previous": True}),
        ("embedding_attention_seq2seq", [5, 6], {}),
    ],
)
def test_embeddings_were_as_wide_as_the_input_of_the_cell(release, model, before, after):
    release("0.7")
    cells, steps = tf.nn.rnn_cell, [tf.constant([1]), tf.constant([2])]
    cell = cells.MultiRNNCell([cells.DropoutWrapper(cells.LSTMCell(2, 3))])
    build = getattr(tf.nn.seq2seq, model)
    old, _ = build(steps, steps, cell, *before, *after.values())
    tf.get_variable_scope().reuse_variables()
    new, _ = build(steps, steps, cell, *before, embedding_size=3, **after)
    np.testing.assert_array_equal(*run([old, new]))
    assert {int(v.shape[1]) for v in tf.all_variables() if v.op.name.endswith("/embedding")} == {3}


def test_a_missing_embedding_size_shows_the_old_call_in_any_release():
    cell, steps = tf.nn.rnn_cell.GRUCell(2), [tf.constant([1])]
    seq2seq = tf.contrib.legacy_seq2seq
    seq2seq.embedding_rnn_decoder(steps, tf.zeros([1, 2]), cell, 5, None, True, "old")
    tf.contrib.rnn.EmbeddingWrapper(cell, 7)(steps[0], tf.zeros([1, 2]))
    tables = {v.op.name: v.shape.as_list() for v in tf.global_variables() if v.op.name.endswith("/embedding")}
    assert tables == {"old/embedding": [5, 2], "embedding_wrapper/embedding": [7, 2]}
    with pytest.raises(TypeError, match="needs an embedding_size"):
        seq2seq.embedding_rnn_seq2seq(steps, steps, tf.nn.rnn_cell.RNNCell(), 5, 5)


@pytest.mark.parametrize(("version", "kind"), [("1.14", "Add"), ("1.15", "AddV2")])
def test_the_op_that_plus_makes(release, version, kind):
    release(version)
    assert (tf.constant(1) + 1).op.type == kind


@pytest.mark.parametrize(("version", "joined", "is_dense"), [("0.12", b"ab", True), ("1.5", [b"a", b"b"], False)])
def test_joining_over_no_axes_and_the_gradient_of_gather_nd(release, version, joined, is_dense):
    release(version)
    assert np.array(run(tf.reduce_join(["a", "b"], []))).tolist() == joined
    x = tf.ones([2, 2])
    assert isinstance(tf.gradients(tf.gather_nd(x, [[1]]), x)[0], tf.Tensor) == is_dense


@pytest.mark.parametrize(("version", "score"), [("1.10", 0), ("1.11", np.log(0.75))])
def test_the_score_of_a_beam(release, version, score):
    release(version)
    _, scores = tf.nn.ctc_beam_search_decoder(np.log(np.float32([[[0.75, 0.25]]])), [1])
    assert run(scores).item() == pytest.approx(score, abs=1e-6)


def test_an_axis_of_unknown_shape_may_come_first():
    axis, x = tf.placeholder(tf.int32), tf.ones([2, 4])
    found = tf.Session().run([tf.concat(axis, [x, x]), *tf.split(axis, 2, x), *tf.split_v(x, 2, axis)], {axis: 1})
    assert [each.shape for each in found] == [(2, 8), *[(2, 2)] * 4]


def test_old_renormalization_corrects_nothing_in_its_first_step(release):
    release("1.14")
    layer = tf.layers.BatchNormalization(momentum=0.5, epsilon=0, renorm=True)
    outputs, session = layer.apply(tf.constant([[1.0], [5]]), training=True), tf.Session()
    session.run(tf.global_variables_initializer())
    np.testing.assert_allclose(session.run([outputs, layer.updates])[0], [[-1], [1]])
    np.testing.assert_allclose(session.run([layer.moving_mean, layer.moving_variance]), [[1.5], [2.5]], rtol=1e-5)


@pytest.mark.parametrize(("version", "expected"), [("1.1", ("weights", "biases")), ("1.15", ("kernel", "bias"))])
def test_the_names_that_programs_import_for_their_own_cells(release, version, expected):
    release(version)
    module = tf.python.ops.rnn_cell_impl
    assert expected == (module._WEIGHTS_VARIABLE_NAME, module._BIAS_VARIABLE_NAME)


@pytest.mark.parametrize(("version", "expected"), [("1.5", 4.5), ("1.6", 9)])
def test_whether_an_element_pairs_with_itself(release, version, expected):
    release(version)
    assert run(tf.losses.mean_pairwise_squared_error([[0.0, 0.0]], [[1.0, 4.0]])) == expected


def test_a_sparse_batch_was_three_tensors(release):
    release("1.4")
    batches = tf.data.Dataset.from_tensors([7, 8]).apply(tf.contrib.data.dense_to_sparse_batch(1, [3]))
    parts = batches.make_one_shot_iterator().get_next()
    assert run(tf.sparse_tensor_to_dense(tf.SparseTensor(*parts))).tolist() == [[7, 8, 0]]
