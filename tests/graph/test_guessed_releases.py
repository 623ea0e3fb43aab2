import pytest
import tensorflow as tf


def divide():
    return tf.constant(-7) // 2


def repeat_a_cell():
    return tf.nn.rnn_cell.MultiRNNCell([tf.nn.rnn_cell.GRUCell(2)] * 2)


def average(source):
    return tf.train.ExponentialMovingAverage(0.9).apply([source])


@pytest.mark.parametrize("meet", [divide, repeat_a_cell, lambda: average(tf.constant(1.0))])
def test_a_silent_difference_warns_once(release, capsys, meet):
    release("1.15", ["0.12"])
    meet()
    meet()
    (line,) = capsys.readouterr().err.splitlines()
    assert "--tf 1.15 or --tf 0.12" in line


@pytest.mark.parametrize("rivals", [[], ["1.0", "1.4"]])
def test_releases_that_agree_do_not_warn(release, capsys, rivals):
    release("1.15", rivals)
    divide()
    assert capsys.readouterr().err == ""


def test_a_difference_that_is_not_met_does_not_warn(release, capsys):
    release("1.15", ["0.12"])
    tf.constant(-7.0) // 2
    average(tf.Variable(1.0))
    tf.get_variable("given", initializer=1.0)
    assert capsys.readouterr().err == ""


def test_a_tensor_is_true_when_0_x_is_a_guess(release, capsys):
    release("0.12", ["0.7"])
    assert tf.constant(0) and tf.constant(0)
    assert capsys.readouterr().err.count("--tf 0.7") == 1


@pytest.mark.parametrize(("chosen", "rivals"), [("0.12", []), ("1.15", ["0.7"])])
def test_otherwise_a_tensor_is_no_bool(release, chosen, rivals):
    release(chosen, rivals)
    with pytest.raises(TypeError):
        bool(tf.constant(0))


def test_attention_warns_when_it_is_built_and_not_when_it_is_named(release, capsys):
    release("1.15", ["1.1"])
    mechanism = tf.contrib.seq2seq.LuongAttention
    assert capsys.readouterr().err == ""
    mechanism(2, tf.zeros([1, 3, 2]))
    assert "attention mechanisms give masked alignments" in capsys.readouterr().err
