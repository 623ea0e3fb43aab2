"""Structured operators against their dense matrices. tests/acceptance has the others."""

import numpy as np
import pytest
import tensorflow as tf

KERNEL = np.random.RandomState(0).randn(2, 3, 2)
AXIS = np.array([1.0, 2.0, 2.0])


def convolution_matrix(kernel):
    places = list(np.ndindex(kernel.shape))
    return np.stack([np.roll(kernel, place, range(kernel.ndim)).ravel() for place in places], 1)


def circulant(suffix, kernel):
    operator = getattr(tf.linalg, f"LinearOperatorCirculant{suffix}")(np.fft.fftn(kernel), tf.float64)
    return operator, convolution_matrix(kernel)


OPERATORS = {
    "circulant": lambda: circulant("", KERNEL[0, :, 0]),
    "circulant 2D": lambda: circulant("2D", KERNEL[0]),
    "circulant 3D": lambda: circulant("3D", KERNEL),
    "householder": lambda: (tf.linalg.LinearOperatorHouseholder(AXIS), np.eye(3) - 2 * np.outer(AXIS, AXIS) / 9),
    "toeplitz": lambda: (
        tf.linalg.LinearOperatorToeplitz(AXIS, np.array([1.0, 5, 7])),
        np.array([[1, 5, 7], [2, 1, 5], [2, 2, 1]]),
    ),
}


@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_acts_as_its_matrix(name):
    operator, matrix = OPERATORS[name]()
    x = np.random.RandomState(1).randn(2, len(matrix), 2)
    pairs = [
        (operator.to_dense(), matrix),
        (operator.matmul(x, adjoint=True), matrix.T @ x),
        (operator.solve(x), np.linalg.inv(matrix) @ x),
        (operator.determinant(), np.linalg.det(matrix)),
        (operator.log_abs_determinant(), np.linalg.slogdet(matrix)[1]),
        (operator.trace(), matrix.trace()),
    ]
    assert operator.shape == matrix.shape
    for found, (_, wanted) in zip(tf.Session().run([tensor for tensor, _ in pairs]), pairs):
        np.testing.assert_allclose(found, wanted, 1e-4, 1e-4)


def test_a_zero_operator():
    operator = tf.linalg.LinearOperatorZeros(2, 3, [4], is_self_adjoint=False, is_square=False)
    assert operator.shape == (4, 2, 3)
    product = tf.Session().run(operator.matmul(tf.ones([4, 3, 5])))
    assert product.shape == (4, 2, 5) and not product.any()
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.linalg.LinearOperatorZeros(2).assert_non_singular()
