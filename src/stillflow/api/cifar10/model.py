"""The tutorial's network and its training. Importing this defines its flags, and programs may set its constants."""

import os
import re
import tarfile
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import reshape
from stillflow.api.cifar10 import records as cifar10_input
from stillflow.api.control_flow.ordering import group
from stillflow.api.linalg.products import matmul
from stillflow.api.math.arithmetic import add_n
from stillflow.api.math.reductions import reduce_mean
from stillflow.api.mnist.files import maybe_download
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.api.nn.statistics import zero_fraction
from stillflow.api.platform import flags
from stillflow.api.random.initializers import Constant, TruncatedNormal
from stillflow.api.summary.summaries import histogram_summary, scalar_summary
from stillflow.api.train.moving_averages import ExponentialMovingAverage
from stillflow.api.train.optimizers import GradientDescentOptimizer
from stillflow.api.train.schedules import exponential_decay
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.dtypes import DType, float16, float32
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, control_dependencies, device, get_collection
from stillflow.ops import Operation, Tensor, raw

FLAGS = flags.FLAGS
flags.DEFINE_integer("batch_size", 128, "Images in each step.")
flags.DEFINE_string("data_dir", "/tmp/cifar10_data", "The folder that holds cifar-10-batches-bin.")
flags.DEFINE_boolean("use_fp16", False, "Whether the network is float16.")

IMAGE_SIZE, NUM_CLASSES = cifar10_input.IMAGE_SIZE, cifar10_input.NUM_CLASSES
NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN = cifar10_input.NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN
NUM_EXAMPLES_PER_EPOCH_FOR_EVAL = cifar10_input.NUM_EXAMPLES_PER_EPOCH_FOR_EVAL
INITIAL_LEARNING_RATE, LEARNING_RATE_DECAY_FACTOR, NUM_EPOCHS_PER_DECAY = 0.1, 0.1, 350.0
MOVING_AVERAGE_DECAY = 0.9999
TOWER_NAME = "tower"
DATA_URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"


def maybe_download_and_extract() -> None:
    if not os.path.exists(os.path.join(_folder(), "test_batch.bin")):
        with tarfile.open(maybe_download(DATA_URL.rpartition("/")[2], FLAGS.data_dir, DATA_URL)) as archive:
            archive.extractall(FLAGS.data_dir, filter="data")


def distorted_inputs() -> tuple[Tensor, Tensor]:
    images, labels = cifar10_input.distorted_inputs(_folder(), FLAGS.batch_size)
    return cast(images, _dtype()), labels


def inputs(eval_data: bool) -> tuple[Tensor, Tensor]:
    images, labels = cifar10_input.inputs(eval_data, _folder(), FLAGS.batch_size)
    return cast(images, _dtype()), labels


def inference(images: Any) -> Tensor:
    def convolve(x: Tensor, kernel: Any) -> Tensor:
        return raw.Conv2D(x, kernel, strides=[1, 1, 1, 1], padding="SAME")

    def pool(x: Tensor, name: str) -> Tensor:
        return raw.MaxPool(x, ksize=[1, 3, 3, 1], strides=[1, 2, 2, 1], padding="SAME", name=name)

    def normalize(x: Tensor, name: str) -> Tensor:
        return raw.LRN(x, depth_radius=4, alpha=0.001 / 9, beta=0.75, name=name)

    x = normalize(pool(_layer("conv1", images, convolve, [5, 5, 3, 64], 0.05, 0.0, 0.0), "pool1"), "norm1")
    x = pool(normalize(_layer("conv2", x, convolve, [5, 5, 64, 64], 0.05, 0.0, 0.1), "norm2"), "pool2")
    width = x.shape[1:].num_elements()
    x = _layer("local3", reshape(x, [-1, width]), matmul, [width, 384], 0.04, 0.004, 0.1)
    x = _layer("local4", x, matmul, [384, 192], 0.04, 0.004, 0.1)
    return _layer("softmax_linear", x, matmul, [192, NUM_CLASSES], 1 / 192, 0.0, 0.0, raw.Identity)


def loss(logits: Any, labels: Any) -> Tensor:
    """The mean cross entropy, and whatever else is in the collection "losses"."""
    each = sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits, name="cross_entropy_per_example")
    add_to_collection("losses", reduce_mean(each, name="cross_entropy"))
    return add_n(get_collection("losses"), name="total_loss")


def train(total_loss: Tensor, global_step: Any) -> Operation:
    period = int(NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN / FLAGS.batch_size * NUM_EPOCHS_PER_DECAY)
    rate = exponential_decay(INITIAL_LEARNING_RATE, global_step, period, LEARNING_RATE_DECAY_FACTOR, staircase=True)
    scalar_summary("learning_rate", rate)
    optimizer, trained = GradientDescentOptimizer(rate), get_collection(GraphKeys.TRAINABLE_VARIABLES)
    with control_dependencies([_add_loss_summaries(total_loss)]):
        pairs = optimizer.compute_gradients(total_loss)
    for gradient, variable in pairs:
        histogram_summary(variable.op.name, variable)
        if gradient is not None:
            histogram_summary(f"{variable.op.name}/gradients", gradient)
    step = optimizer.apply_gradients(pairs, global_step)
    return group(step, ExponentialMovingAverage(MOVING_AVERAGE_DECAY, global_step).apply(trained), name="train")


def _folder() -> str:
    if not FLAGS.data_dir:
        raise ValueError("Please supply a data_dir")
    return os.path.join(FLAGS.data_dir, "cifar-10-batches-bin")


def _dtype() -> DType:
    return float16 if FLAGS.use_fp16 else float32


def _layer(
    name: str,
    x: Tensor,
    product: Callable[[Tensor, Any], Tensor],
    shape: list[int],
    stddev: float,
    decay: float,
    bias: float,
    activation: Callable[..., Tensor] = raw.Relu,
) -> Tensor:
    with variable_scope(name):
        sums = product(x, _variable_with_weight_decay("weights", shape, stddev, decay))
        y = activation(raw.BiasAdd(sums, _variable_on_cpu("biases", shape[-1:], Constant(bias))), name=name)
        _activation_summary(y)
    return y


def _variable_on_cpu(name: str, shape: Any, initializer: Any) -> Any:
    with device("/cpu:0"):
        return get_variable(name, shape, _dtype(), initializer)


def _variable_with_weight_decay(name: str, shape: Any, stddev: float, wd: float | None) -> Any:
    variable = _variable_on_cpu(name, shape, TruncatedNormal(stddev=stddev, dtype=_dtype()))
    if wd is not None:
        add_to_collection("losses", raw.Mul(raw.L2Loss(variable), wd, name="weight_loss"))
    return variable


def _activation_summary(x: Tensor) -> None:
    tag = re.sub(rf"{TOWER_NAME}_\d*/", "", x.op.name)
    histogram_summary(f"{tag}/activations", x)
    scalar_summary(f"{tag}/sparsity", zero_fraction(x))


def _add_loss_summaries(total_loss: Tensor) -> Operation:
    losses, averages = [*get_collection("losses"), total_loss], ExponentialMovingAverage(0.9, name="avg")
    update = averages.apply(losses)
    for term in losses:
        scalar_summary(f"{term.op.name} (raw)", term)
        scalar_summary(term.op.name, averages.average(term))
    return update
