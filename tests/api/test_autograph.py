"""Each function must give for a tensor what Python gives for the number."""

import itertools

import pytest
import tensorflow as tf


def branches(n):
    if n > 4:
        size = 3
    elif n > 1 and not n > 2 or n < 0:
        scratch = n * 2
        size = scratch
    else:
        size = n
    return size + (1 if n > 3 else 0)


def early_returns(n):
    if n > 1:
        if n > 4:
            return n * 100
        n += 1
    if n < 1:
        return n - 1
    return n


def while_with_jumps(n):
    total = i = 0
    while i < n:
        i += 1
        if i < 2:
            continue
        if i > 4:
            break
        total += i
    else:
        total += 1000
    return total


def nested_ranges(n):
    total = 0
    for i in range(n):
        for j in range(2, i):
            total += branches(j) * i
    return total


def python_loops_that_a_tensor_ends(n):
    for step in [1, 2, 3]:
        if n > 3:
            break
        n += step
    while True:
        n *= 2
        if n > 20:
            break
    return n


class Base:
    def bonus(self):
        return 10


class Holder(Base):
    def __call__(self, n):
        self.__total, table = 0, {"hits": 0}
        for _ in range(n):
            self.__total += super().bonus()
            if self.__total > 20:
                table["hits"] += 1

        def inner():
            nonlocal n
            if n > 2:
                n = -n

        inner()
        return self.__total + table["hits"] + n


@pytest.mark.parametrize(
    "function", [branches, early_returns, while_with_jumps, nested_ranges, python_loops_that_a_tensor_ends, Holder()]
)
def test_tensors_take_the_paths_that_numbers_do(function):
    n = tf.placeholder(tf.int32, [])
    result = tf.function(function)(n)
    with tf.Session() as session:
        assert [session.run(result, {n: value}) for value in range(7)] == [function(value) for value in range(7)]
    assert [tf.autograph.to_graph(function)(value) for value in range(7)] == [function(value) for value in range(7)]


def test_loops_over_tensors_and_datasets():
    v = tf.Variable(0.0, use_resource=True)

    @tf.function
    def f(rows):
        product, squares = 1.0, tf.TensorArray(tf.float32, len(rows))
        for i in tf.range(len(rows)):
            squares = squares.write(i, rows[i] ** 2)
        for row in rows:
            product *= row
        for position, element in enumerate(tf.data.Dataset.from_tensor_slices(rows)):
            v.assign_add(element * float(position))
        while v < 20:
            v.assign(v * 2)
        return product, squares.stack(), v.read_value()

    x = tf.constant([2.0, 3.0, 4.0])
    product, squares, total = f(x)
    with tf.Session() as session:
        session.run(v.initializer)
        found = session.run([product, squares, total, *tf.gradients(product, x)])
    assert [each.tolist() for each in found] == [24, [4, 9, 16], 22, [12, 8, 6]]


def one_sided(n):
    if n > 0:
        y = n
    return y


def one_sided_return(n):
    if n > 0:
        return n


def return_from_loop(n):
    while n < 10:
        return n
    return n + 1


def first_turn_differs(n):
    previous = None
    while n < 10:
        n += 1 if previous is None else 2
        previous = n
    return n


def endless(n):
    for i in itertools.count():
        if n < i:
            break


@tf.autograph.experimental.do_not_convert
def unconverted(n):
    return 1 if n > 0 else 2


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (one_sided, NameError, "'y'"),
        (one_sided_return, ValueError, "every path"),
        (return_from_loop, TypeError, "cannot return"),
        (first_turn_differs, TypeError, "cannot change 'previous' from None"),
        (endless, TypeError, "endless"),
        (unconverted, TypeError, "as a Python `bool`"),
    ],
)
def test_what_a_graph_cannot_express_is_refused(function, error, message):
    with pytest.raises(error, match=message):
        tf.function(function)(tf.placeholder(tf.int32, []))
