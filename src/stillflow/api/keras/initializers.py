"""`tf.keras.initializers`: TensorFlow's own, with Keras's defaults and names."""

from typing import Any

from stillflow.api.keras.catalogs import Catalog
from stillflow.api.random import initializers as core
from stillflow.graph import dtypes
from stillflow.graph.releases import Change


def _or_default(value: Any, keras: float, earlier: float) -> Any:
    if value is not None:
        return value
    return keras if Change.NARROW_KERAS_INITIALIZERS else earlier


class RandomUniform(core.RandomUniform):
    def __init__(
        self, minval: Any = None, maxval: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(_or_default(minval, -0.05, 0), _or_default(maxval, 0.05, 1), seed, dtype)


class RandomNormal(core.RandomNormal):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(mean, _or_default(stddev, 0.05, 1.0), seed, dtype)


class TruncatedNormal(core.TruncatedNormal):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(mean, _or_default(stddev, 0.05, 1.0), seed, dtype)


_BY_NAME: dict[str, Any] = {
    "zeros": core.Zeros,
    "zero": core.Zeros,
    "ones": core.Ones,
    "one": core.Ones,
    "constant": core.Constant,
    "identity": core.Identity,
    "orthogonal": core.Orthogonal,
    "variance_scaling": core.VarianceScaling,
    "glorot_uniform": core.GlorotUniform,
    "glorot_normal": core.GlorotNormal,
    "he_normal": core.he_normal,
    "he_uniform": core.he_uniform,
    "lecun_normal": core.lecun_normal,
    "lecun_uniform": core.lecun_uniform,
    "uniform": RandomUniform,
    "random_uniform": RandomUniform,
    "normal": RandomNormal,
    "random_normal": RandomNormal,
    "truncated_normal": TruncatedNormal,
}
_CATALOG = Catalog("initializer", _BY_NAME | {each.__name__: each for each in _BY_NAME.values()})
get, deserialize = _CATALOG.get, _CATALOG.deserialize
