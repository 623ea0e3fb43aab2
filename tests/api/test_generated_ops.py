import inspect

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import gen_array_ops, gen_math_ops, gen_nn_ops, nn_ops

from stillflow.graph.registry import all_declarations
from stillflow.ops.generated import function_name


def test_every_op_has_a_function_of_its_own():
    op_types = [op_type for op_type in all_declarations() if not op_type.startswith("_")]
    functions = {getattr(gen_math_ops, f"_{function_name(op_type)}") for op_type in op_types}
    assert len(functions) == len(op_types)


@pytest.mark.parametrize(
    ("function", "parameters"),
    [
        ("max_pool_grad", "orig_input orig_output grad ksize strides padding data_format name"),
        ("conv2d", "input filter strides padding use_cudnn_on_gpu explicit_paddings data_format dilations name"),
        ("lrn", "input depth_radius bias alpha beta name"),
        ("split", "axis value num_split name"),
        ("rgb_to_hsv", "images name"),
    ],
)
def test_parameters_are_tensorflows(function, parameters):
    assert list(inspect.signature(getattr(gen_nn_ops, function)).parameters) == parameters.split()


def test_positional_attrs_old_keywords_and_named_results():
    x, window = np.float32([1, 4, 3, 2]).reshape(1, 2, 2, 1), [1, 2, 2, 1]
    pooled = gen_nn_ops._max_pool(x, window, window, "VALID", "NHWC", "pooled")
    spread = nn_ops._max_pool_grad(x, pooled, pooled, window, window, "VALID")
    halves = gen_array_ops._split(split_dim=0, value=[1, 2], num_split=2)
    with tf.Session() as session:
        assert pooled.op.name == "pooled"
        assert session.run(spread).ravel().tolist() == [0, 4, 0, 0]
        assert session.run(halves) == [[1], [2]]
        assert session.run(gen_array_ops.unique([5, 5, 7], tf.int64).idx).tolist() == [0, 0, 1]


def test_bad_calls():
    with pytest.raises(TypeError, match=r"mat_mul\(\) missing a required argument: 'b'"):
        gen_math_ops.mat_mul([[1.0]])
    with pytest.raises(AttributeError, match="does not provide"):
        gen_math_ops.no_such_op()
