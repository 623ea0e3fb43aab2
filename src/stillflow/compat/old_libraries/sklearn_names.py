"""What scikit-learn removed outside `cross_validation`. It is also the module `sklearn.utils.linear_assignment_`."""

import importlib
from typing import Any

import numpy as np

_RENAMED_KEYWORDS = {
    "TSNE": ("sklearn.manifold", {"n_iter": "max_iter"}),
    "OneHotEncoder": ("sklearn.preprocessing", {"sparse": "sparse_output"}),
}


def linear_assignment(X: Any) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment

    return np.column_stack(linear_sum_assignment(X))


def _accepting(estimator: Any, renamed: dict[str, str]) -> Any:
    """A stand-in for a class that makes today's instances from old keywords."""

    class StandIn(type(estimator)):  # type: ignore[misc]
        def __call__(cls, *arguments: Any, **options: Any) -> Any:
            if cls is not stand_in:
                return super().__call__(*arguments, **options)
            return estimator(*arguments, **{renamed.get(name, name): value for name, value in options.items()})

        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, estimator) if cls is stand_in else super().__instancecheck__(instance)

    stand_in = StandIn(estimator.__name__, (estimator,), {})
    return stand_in


def __getattr__(name: str) -> Any:
    if name not in _RENAMED_KEYWORDS:
        raise AttributeError(name)
    module, renamed = _RENAMED_KEYWORDS[name]
    return _accepting(getattr(importlib.import_module(module), name), renamed)


def get_feature_names(vectorizer: Any) -> list[str]:
    return vectorizer.get_feature_names_out().tolist()
