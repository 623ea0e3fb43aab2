"""The samplers that programs give to an `InferenceHelper`."""

from typing import Any

from stillflow.api.distributions.categorical import Categorical
from stillflow.api.distributions.counts import Bernoulli
from stillflow.graph import dtypes
from stillflow.ops import Tensor


def bernoulli_sample(
    probs: Any = None, logits: Any = None, dtype: Any = dtypes.int32, sample_shape: Any = (), seed: int | None = None
) -> Tensor:
    return Bernoulli(logits=logits, probs=probs, dtype=dtype).sample(sample_shape, seed=seed)


def categorical_sample(
    logits: Any, dtype: Any = dtypes.int32, sample_shape: Any = (), seed: int | None = None
) -> Tensor:
    return Categorical(logits=logits, dtype=dtype).sample(sample_shape, seed=seed)
