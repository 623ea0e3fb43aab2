import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.training import moving_averages, slot_creator, training_ops

both_kinds = pytest.mark.parametrize("resource", [False, True])


def names(variables):
    return [variable.op.name for variable in variables]


def after(step, fetches, runs=1):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(runs):
            session.run(step)
        return session.run(fetches)


def two_adams():
    with tf.variable_scope("s"), tf.name_scope("n"):
        w = tf.Variable(1.0, name="w")
        optimizers = [tf.train.AdamOptimizer() for _ in range(2)]
        steps = [optimizers[0].minimize(w * w), optimizers[1].minimize(w * w, tf.Variable(0, name="count"))]
    return optimizers, steps


def test_names():
    (first, second), steps = two_adams()
    assert [(step.name, step.type) for step in steps] == [("s/n/Adam", "NoOp"), ("s/n/Adam_1", "AssignAdd")]
    assert tf.get_collection(tf.GraphKeys.TRAIN_OP) == steps
    assert names(first.variables()) == ["s/n/beta1_power", "s/n/beta2_power", "s/s/n/w/Adam", "s/s/n/w/Adam_1"]
    assert names(second.variables())[2:] == ["s/s/n/w/Adam_2", "s/s/n/w/Adam_3"]
    assert tf.get_default_graph().get_operation_by_name("s/n/Adam/update_s/n/w/ApplyAdam").type == "ApplyAdam"


def test_slots_before_1_0_follow_name_scopes_and_ignore_reuse(release):
    release("0.12")
    tf.get_variable_scope().reuse_variables()
    (_, second), _ = two_adams()
    assert names(second.variables())[2:] == ["s/n/s/n/w/Adam_2", "s/n/s/n/w/Adam_3"]


def test_slots_cannot_be_made_under_reuse():
    w = tf.get_variable("w", [])
    tf.get_variable_scope().reuse_variables()
    with pytest.raises(ValueError, match="w/Adam/ does not exist"):
        tf.train.AdamOptimizer().minimize(w * w)


class SignDescent(tf.train.Optimizer):
    """Steps by the sign of the gradient, and counts steps in a slot and in a variable of its own."""

    def __init__(self):
        super().__init__(False, "Sign")

    def _create_slots(self, var_list):
        self._create_non_slot_variable(0, "calls", var_list[0])
        for var in var_list:
            self._get_or_make_slot(var, tf.ones(var.shape), "rate", self._name)
            self._get_or_make_slot_with_initializer(var, tf.zeros_initializer(), var.shape, var.dtype, "sum", "Sum")

    def _apply_dense(self, grad, var):
        return training_ops.apply_momentum(var, self.get_slot(var, "sum"), 1.0, tf.sign(grad), 0.0, False).op

    def _resource_apply_dense(self, grad, var):
        return training_ops.resource_apply_gradient_descent(var.handle, 1.0, tf.sign(grad))

    def _apply_sparse(self, grad, var):
        return self._resource_apply_sparse(grad.values, var, grad.indices)

    def _resource_apply_sparse(self, grad, var, indices):
        return tf.scatter_sub(var, indices, tf.sign(grad) * tf.gather(self.get_slot(var, "rate"), indices))

    def _finish(self, update_ops, name_scope):
        calls = self._get_non_slot_variable("calls", tf.get_default_graph())
        return tf.group(calls.assign_add(1), *update_ops, name=name_scope)


@both_kinds
def test_a_program_s_own_optimizer(resource):
    dense, sparse = (tf.Variable([5.0, -5.0], name=name, use_resource=resource) for name in "ds")
    optimizer = SignDescent()
    step = optimizer.minimize(tf.square(dense) + tf.gather(sparse, [1, 1]))
    assert names(optimizer.variables()) == ["calls", "d/Sign", "d/Sum", "s/Sign", "s/Sum"]
    values = after(step, [dense, sparse, optimizer.variables()[0]], runs=2)
    assert [value.tolist() for value in values] == [[3, -3], [5, -7], 2]


@both_kinds
def test_each_turn_of_a_loop_is_a_step(resource):
    looped, stepped = (tf.Variable([1.0, -2.0], use_resource=resource) for _ in range(2))

    def minimize(w):
        return tf.train.AdamOptimizer(0.3).minimize(tf.reduce_sum(tf.square(w) * w), var_list=[w])

    def body(turn):
        with tf.control_dependencies([minimize(looped)]):
            return turn + 1

    loop = tf.while_loop(lambda turn: turn < 4, body, [0], parallel_iterations=1)
    np.testing.assert_allclose(after(loop, looped), after(minimize(stepped), stepped, runs=4), rtol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_large_variable_with_a_strided_gradient(dtype):
    start, gradient = np.random.RandomState(0).randn(2, 300, 300).astype(dtype)
    w, fed = tf.Variable(start), tf.placeholder_with_default(gradient, None)
    step = tf.train.AdamOptimizer(0.5, 0.75, 0.875, 0.25).apply_gradients([(tf.transpose(fed), w)])
    want, m, v = start, 0, 0
    for count in (1, 2, 3):
        m, v = 0.75 * m + 0.25 * gradient.T, 0.875 * v + 0.125 * gradient.T**2
        want = want - 0.5 * (1 - 0.875**count) ** 0.5 / (1 - 0.75**count) * m / (np.sqrt(v) + 0.25)
    np.testing.assert_allclose(after(step, w, runs=3), want, atol=100 * np.finfo(dtype).eps)


def test_a_bad_row_changes_nothing():
    w, rows = tf.Variable([1.0, 2.0]), tf.placeholder(tf.int32)
    step = tf.train.MomentumOptimizer(1, 0).apply_gradients([(tf.IndexedSlices(tf.ones([2]), rows), w)])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        with pytest.raises(tf.errors.InvalidArgumentError, match="out of range"):
            session.run(step, {rows: [0, 2]})
        assert session.run(w).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("optimizer", "old", "new"),
    [("AdagradOptimizer", -0.6435, 0.0123), ("AdamOptimizer", -0.4142, 0.0)],
)
def test_repeated_rows_were_not_summed_before_1_0(release, optimizer, old, new):
    for version, want in (("0.12", old), ("1.15", new)):
        release(version)
        w = tf.Variable([1.0, 1.0])
        step = getattr(tf.train, optimizer)(1.0).minimize(tf.reduce_sum(tf.gather(w, [0, 0])), var_list=[w])
        np.testing.assert_allclose(after(step, w), [want, 1], atol=1e-4)


def test_mistakes():
    w, optimizer = tf.Variable([1.0], constraint=tf.abs), tf.train.GradientDescentOptimizer(1)
    with pytest.raises(ValueError, match="Invalid type"):
        optimizer.minimize(tf.constant(1))
    with pytest.raises(ValueError, match="gate_gradients"):
        optimizer.minimize(w * w, gate_gradients=7)
    with pytest.raises(ValueError, match="No variables provided"):
        optimizer.apply_gradients([])
    with pytest.raises(ValueError, match="No gradients provided"):
        optimizer.apply_gradients([(None, w)])
    with pytest.raises(NotImplementedError, match="update a Tensor"):
        optimizer.apply_gradients([(w * 1, w * 1)])
    with pytest.raises(RuntimeError, match="constraint"):
        optimizer.minimize(tf.gather(w, 0))
    with pytest.raises(ValueError, match="initial_accumulator_value"):
        tf.train.AdagradOptimizer(1, 0)


def test_slot_creator():
    w = tf.Variable([1.0, 2.0], name="w")
    made = [
        slot_creator.create_slot(w, w.initialized_value(), "copy"),
        slot_creator.create_zeros_slot(w, "n", tf.int32),
    ]
    assert names(made) == ["w/copy", "w/n"] and tf.trainable_variables() == [w]
    assert [(value.dtype, value.tolist()) for value in after([], made)] == [("float32", [1, 2]), ("int32", [0, 0])]


def test_global_step():
    assert tf.train.get_global_step() is None
    with tf.name_scope("ignored"):
        step = tf.train.get_or_create_global_step()
    assert (step.name, step.dtype.base_dtype, step.trainable) == ("global_step:0", tf.int64, False)
    assert tf.train.get_or_create_global_step() is step
    with pytest.raises(ValueError, match="already exists"):
        tf.train.create_global_step()
    with tf.Session() as session:
        step.load(7)
        assert tf.train.global_step(session, step) == 7


def test_a_global_step_is_found_by_name_and_checked():
    tf.Variable(0.0, name="global_step")
    with pytest.raises(TypeError, match="integer type"):
        tf.train.get_global_step()


def test_noise_in_a_schedule_has_the_stated_size():
    tf.set_random_seed(1)
    rate = tf.train.noisy_linear_cosine_decay(2.0, 0, 10, initial_variance=9.0, beta=0.0)
    with tf.Session() as session:
        draws = [session.run(rate) for _ in range(400)]
    assert np.mean(draws) == pytest.approx(2, abs=1) and np.std(draws) == pytest.approx(6, rel=0.15)


@pytest.mark.parametrize(("version", "want"), [("0.11", 0.19), ("0.12", 0.701107), ("1.0", 0.19)])
def test_only_0_12_debiased_the_average_of_a_tensor(release, version, want):
    release(version)
    x, averages = tf.constant(1.0), tf.train.ExponentialMovingAverage(0.9)
    assert after(averages.apply([x]), averages.average(x), runs=2) == pytest.approx(want, rel=1e-5)


def test_each_debiased_update_has_its_own_count():
    w = tf.Variable(1.0, name="w")
    for _ in range(2):
        moving_averages.assign_moving_average(w, 3.0, 0.9)
    assert names(tf.global_variables()) == ["w", "w/biased", "w/local_step", "w/biased_1", "w/local_step_1"]


def test_variables_to_restore_before_any_average_exists():
    w, count = tf.Variable(1.0, name="w"), tf.Variable(0, False, name="count")
    assert tf.train.ExponentialMovingAverage(0.9, name="mean").variables_to_restore() == {"w/mean": w, "count": count}


@pytest.mark.parametrize(("version", "l1", "dense"), [("0.12", 0.1, 0.525), ("0.12", 0, -0.55), ("1.1", 0.1, -0.525)])
def test_old_proximal_steps_lose_the_sign_under_l1(release, version, l1, dense):
    release(version)
    whole, by_rows = tf.Variable([-1.0]), tf.Variable([-1.0])
    gradients = [(tf.constant([0.2]), whole), (tf.IndexedSlices(tf.constant([0.2]), tf.constant([0])), by_rows)]
    step, session = tf.train.ProximalGradientDescentOptimizer(0.5, l1, 2.0).apply_gradients(gradients), tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(step)
    np.testing.assert_allclose(session.run([whole, by_rows]), [[dense], [-abs(dense)]], rtol=1e-6)


def test_each_stock_optimizer_derives_directly_from_the_base():
    stock = [getattr(tf.train, name) for name in dir(tf.train) if name.endswith("Optimizer") and name != "Optimizer"]
    assert {each.__base__ for each in stock} == {tf.train.Optimizer}


@pytest.mark.parametrize(("version", "share"), [("1.10", 0.5), ("1.11", 0)])
def test_old_ftrl_counts_its_shrinkage_among_the_gradients(release, version, share):
    release(version)
    weight = tf.Variable([2.0])
    optimizer = tf.train.FtrlOptimizer(1.0, initial_accumulator_value=1.0, l2_shrinkage_regularization_strength=0.25)
    step, session = optimizer.apply_gradients([(tf.constant([1.0]), weight)]), tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(step)
    squares, moved = session.run([optimizer.get_slot(weight, "accum"), weight])
    np.testing.assert_allclose(squares, 1 + (1 + share * moved) ** 2, rtol=1e-6)
