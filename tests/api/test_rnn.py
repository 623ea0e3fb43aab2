"""What the rows cannot show: other releases, programs' own cells, and sharing. Names are those that TensorFlow gave."""

import numpy as np
import pytest
import tensorflow as tf

rnn = tf.contrib.rnn


def names():
    return [variable.op.name for variable in tf.global_variables()]


def evaluate(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def unroll(cell, **options):
    return tf.nn.static_rnn(cell, [tf.ones([1, 2])] * 2, dtype=tf.float32, **options)


class Child(rnn.GRUCell):
    pass


@pytest.mark.parametrize(
    ("version", "cell", "prefix", "expected"),
    [
        (
            "0.12",
            lambda: Child(2),
            "RNN/Child/",
            "Gates/Linear/Matrix Gates/Linear/Bias Candidate/Linear/Matrix Candidate/Linear/Bias",
        ),
        ("1.0", lambda: Child(2), "rnn/gru_cell/", "gates/weights gates/biases candidate/weights candidate/biases"),
        ("1.4", lambda: Child(2), "rnn/child/", "gates/kernel gates/bias candidate/kernel candidate/bias"),
        (
            "0.12",
            lambda: rnn.LSTMCell(2, 7, True, num_proj=1, num_unit_shards=2),
            "RNN/LSTMCell/",
            "W_0 W_1 B W_F_diag W_I_diag W_O_diag W_P_0",
        ),
        ("1.0", lambda: rnn.LSTMCell(2, 7, num_proj=1), "rnn/lstm_cell/", "weights biases projection/weights"),
        ("1.1", lambda: rnn.NASCell(2, use_biases=True), "rnn/nas_rnn/", "recurrent_weights weights bias"),
        (
            "0.12",
            lambda: rnn.MultiRNNCell([rnn.BasicLSTMCell(2, input_size=2)] * 2),
            "RNN/MultiRNNCell/Cell",
            "0/BasicLSTMCell/Linear/Matrix 0/BasicLSTMCell/Linear/Bias "
            "1/BasicLSTMCell/Linear/Matrix 1/BasicLSTMCell/Linear/Bias",
        ),
        (
            "1.0",
            lambda: rnn.OutputProjectionWrapper(rnn.BasicRNNCell(2), 1),
            "rnn/",
            "basic_rnn_cell/weights basic_rnn_cell/biases "
            "output_projection_wrapper/weights output_projection_wrapper/biases",
        ),
    ],
)
def test_variable_names_follow_the_release(release, version, cell, prefix, expected):
    release(version)
    unroll(cell())
    assert names() == [prefix + name for name in expected.split()]


def test_before_1_2_a_cell_looks_its_variables_up_at_each_call(release):
    release("1.0")
    cell, x = rnn.BasicRNNCell(2), tf.ones([1, 2])
    cell(x, x)
    with pytest.raises(ValueError, match="already exists"):
        cell(x, x)
    cell(x, x, "other")
    assert names() == ["basic_rnn_cell/weights", "basic_rnn_cell/biases", "other/weights", "other/biases"]


def test_from_1_2_a_cell_keeps_its_variables():
    cell, x = rnn.BasicRNNCell(2), tf.ones([1, 2])
    cell(x, x)
    cell(x, x, "other")
    rnn.BasicRNNCell(2, reuse=True)(x, x)
    rnn.BasicRNNCell(2)(x, x)
    assert names() == [
        "basic_rnn_cell/kernel",
        "basic_rnn_cell/bias",
        "basic_rnn_cell_1/kernel",
        "basic_rnn_cell_1/bias",
    ]
    assert cell.variables == tf.global_variables()[:2]


def test_early_releases_return_other_things(release):
    release("0.6")
    _, states = unroll(rnn.BasicLSTMCell(3))
    assert [state.shape.as_list() for state in states] == [[1, 6]] * 2
    outputs = tf.nn.bidirectional_rnn(rnn.BasicRNNCell(1), rnn.BasicRNNCell(2), [tf.ones([1, 2])], dtype=tf.float32)
    assert [output.shape.as_list() for output in outputs] == [[1, 3]]
    assert names()[-1] == "BiRNN_BW/BasicRNNCell/Linear/Bias"


@pytest.mark.parametrize(("version", "order"), [("0.12", [tf.float32, tf.int32]), ("1.1", [tf.int32, tf.float32])])
def test_a_loss_function_gets_its_arguments_in_the_order_of_the_release(release, version, order):
    release(version)
    seen = []

    def loss(first, second):
        seen.extend([first.dtype, second.dtype])
        return tf.ones([1])

    tf.nn.seq2seq.sequence_loss([tf.ones([1, 2])], [tf.constant([0])], [tf.ones([1])], softmax_loss_function=loss)
    assert seen == order


@pytest.mark.parametrize(("version", "memory_is_dropped"), [("1.3", True), ("1.4", False)])
def test_state_dropout_spares_the_memory_from_1_4(release, version, memory_is_dropped):
    release(version)
    _, state = evaluate(unroll(rnn.DropoutWrapper(rnn.LSTMCell(64), state_keep_prob=0.5, seed=1)))
    assert not state.h.all()
    assert state.c.all() != memory_is_dropped


def test_before_1_1_the_seed_of_dropout_comes_fourth(release):
    release("1.0")
    unroll(rnn.DropoutWrapper(rnn.BasicRNNCell(2), 0.5, 0.5, 3))
    draws = [
        op for op in tf.get_default_graph().get_operations() if op.type == "RandomUniform" and "dropout" in op.name
    ]
    assert [op.get_attr("seed2") for op in draws] == [3] * 4


class OwnCell(rnn.RNNCell):
    """As programs wrote them for 0.x: no call of `__init__`, and attributes that `Layer` has too."""

    state_size = output_size = 2

    def __init__(self):
        self.name, self.weights = "own", [1, 2]

    def __call__(self, inputs, state, scope=None):
        with tf.variable_scope(scope or self.name, initializer=tf.zeros_initializer()):
            output = state + tf.nn.rnn_cell._linear([inputs, state], 2, True, 1.5)
        return output, output


def test_a_programs_own_cell_runs_in_wrappers_and_loops():
    cell = rnn.MultiRNNCell([rnn.DropoutWrapper(OwnCell())])
    _, (state,) = tf.nn.dynamic_rnn(cell, tf.ones([1, 3, 2]), dtype=tf.float32)
    assert names() == ["rnn/multi_rnn_cell/cell_0/own/kernel", "rnn/multi_rnn_cell/cell_0/own/bias"]
    assert cell.trainable_variables == tf.global_variables()
    assert evaluate(state).tolist() == [[4.5, 4.5]]


def test_before_1_5_a_stock_cells_subclass_makes_its_own_variables(release):
    release("1.4")

    class Gated(rnn.GRUCell):
        def call(self, inputs, state):
            with tf.variable_scope("gates"):
                return (tf.nn.rnn_cell._linear(inputs, self._num_units, False),) * 2

    unroll(Gated(2))
    assert names() == ["rnn/gated/gates/kernel"]


def test_one_cell_serves_every_bucket():
    cell = rnn.DropoutWrapper(rnn.BasicRNNCell(2), tf.placeholder_with_default(1.0, []))
    symbols = [tf.constant([1]), tf.constant([2])]

    def model(source, target):
        return tf.contrib.legacy_seq2seq.embedding_rnn_seq2seq(source, target, cell, 3, 3, 2)

    outputs, _ = tf.contrib.legacy_seq2seq.model_with_buckets(
        symbols, symbols, symbols, [tf.ones([1])] * 2, [(2, 1), (2, 2)], model
    )
    short, long = evaluate(outputs)
    np.testing.assert_allclose(short[0], long[0], rtol=1e-6)


def test_a_zero_state_takes_a_fed_batch_size_and_can_be_fed():
    size = tf.placeholder(tf.int32)
    state = rnn.LSTMCell(3, num_proj=2).zero_state(size, tf.float64)
    assert (state.dtype, state.c.shape.as_list(), state.h.shape.as_list()) == (tf.float64, [None, 3], [None, 2])
    assert evaluate(state.h, {size: 4}).shape == (4, 2)
    fixed = rnn.GRUCell(1).get_initial_state(tf.ones([2, 5]))
    assert evaluate(fixed + 1, {fixed: [[1], [2]]}).tolist() == [[2], [3]]


def test_a_loop_needs_the_depth_of_its_inputs():
    with pytest.raises(ValueError, match="must be accessible via shape inference"):
        tf.nn.dynamic_rnn(rnn.GRUCell(2), tf.placeholder(tf.float32, [2, 3, None]), dtype=tf.float32)


def test_a_custom_getter_can_freeze_a_cell():
    with tf.variable_scope("s", custom_getter=lambda getter, **options: getter(**options | {"trainable": False})):
        cell = tf.nn.rnn_cell.BasicRNNCell(2)
        cell(tf.zeros([1, 2]), tf.zeros([1, 2]))
    assert (len(cell.trainable_variables), len(cell.non_trainable_variables)) == (0, 2)


def test_nested_cells_have_tensorflows_keys_in_a_checkpoint(tmp_path):
    cells = tf.nn.rnn_cell
    cell = cells.MultiRNNCell((cells.BasicRNNCell(2), cells.DropoutWrapper(cells.BasicRNNCell(2))))
    cell(tf.ones([1, 2]), cell.zero_state(1, tf.float32))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = tf.train.Checkpoint(x=cell).save(str(tmp_path / "m"))
    keys = [key.partition("/.ATTRIBUTES")[0] for key, _ in tf.train.list_variables(path) if key.startswith("x/")]
    assert keys == ["x/cell-0/bias", "x/cell-0/kernel", "x/cell-1/cell/bias", "x/cell-1/cell/kernel"]


@pytest.mark.parametrize(("version", "first"), [("1.4", 2), ("1.15", 3)])
def test_the_final_state_can_be_fetched_by_name(release, version, first):
    release(version)
    _, state = tf.nn.dynamic_rnn(rnn.BasicLSTMCell(2), tf.ones([1, 2, 3]), dtype=tf.float32)
    assert [part.name for part in state] == [f"rnn/while/Exit_{first}:0", f"rnn/while/Exit_{first + 1}:0"]


def test_unrolled_directions_are_joined_along_the_axis_after_the_batch():
    class Echo(tf.nn.rnn_cell.RNNCell):
        state_size = output_size = tf.TensorShape([3, 4])

        def call(self, inputs, state):
            return inputs, state

    outputs, _, _ = tf.nn.static_bidirectional_rnn(Echo(), Echo(), [tf.ones([2, 3, 4])], dtype=tf.float32)
    assert outputs[0].shape.as_list() == [2, 6, 4]
