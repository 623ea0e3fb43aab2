"""The tutorials' network of two hidden layers."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.nn.losses import sparse_softmax_cross_entropy_with_logits
from stillflow.api.random.sampling import truncated_normal
from stillflow.api.summary.summaries import scalar
from stillflow.api.train.optimizers import GradientDescentOptimizer
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

NUM_CLASSES = 10
IMAGE_SIZE = 28
IMAGE_PIXELS = IMAGE_SIZE**2


def inference(images: Any, hidden1_units: int, hidden2_units: int) -> Tensor:
    """The logits."""
    values, depth = images, IMAGE_PIXELS
    for name, units in {"hidden1": hidden1_units, "hidden2": hidden2_units, "softmax_linear": NUM_CLASSES}.items():
        with name_scope(name):
            weights = Variable(truncated_normal([depth, units], stddev=depth**-0.5), name="weights")
            values = raw.MatMul(values, weights) + Variable(zeros([units]), name="biases")
            values, depth = raw.Relu(values) if name.startswith("hidden") else values, units
    return values


def loss(logits: Any, labels: Any) -> Tensor:
    each = sparse_softmax_cross_entropy_with_logits(labels=cast(labels, dtypes.int64), logits=logits, name="xentropy")
    return reduce_mean(each, name="xentropy_mean")


def training(loss: Any, learning_rate: Any) -> Operation:
    """Also makes `global_step` and a summary of the loss."""
    scalar("loss", loss)
    return GradientDescentOptimizer(learning_rate).minimize(loss, Variable(0, trainable=False, name="global_step"))


def evaluation(logits: Any, labels: Any) -> Tensor:
    """How many rows are classified correctly."""
    return reduce_sum(cast(raw.InTopKV2(logits, labels, 1), dtypes.int32))
