"""What scikit-learn removed outside `cross_validation`. It is also the module `sklearn.utils.linear_assignment_`."""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.compat.old_libraries import stand_ins

_RENAMED_KEYWORDS = {
    "TSNE": ("sklearn.manifold", {"n_iter": "max_iter"}),
    "OneHotEncoder": ("sklearn.preprocessing", {"sparse": "sparse_output"}),
}
# Their options are keyword-only today, in the order that they always had.
_ONCE_POSITIONAL = {
    "sklearn.metrics": "classification_report confusion_matrix f1_score precision_score recall_score roc_curve",
    "sklearn.utils.class_weight": "compute_class_weight",
}


def linear_assignment(X: Any) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment

    return np.column_stack(linear_sum_assignment(X))


def _accepting(estimator: Any, renamed: dict[str, str]) -> Any:
    def make(*arguments: Any, **options: Any) -> Any:
        return estimator(*arguments, **{renamed.get(name, name): value for name, value in options.items()})

    return stand_ins.made_by(make, estimator)


def _positional(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = list(inspect.signature(function).parameters)

    @functools.wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        if len(arguments) > len(parameters):
            return function(*arguments, **options)  # It words the error.
        return function(**dict(zip(parameters, arguments)), **options)

    return lenient


def __getattr__(name: str) -> Any:
    for module, names in _ONCE_POSITIONAL.items():
        if name in names.split():
            return _positional(getattr(importlib.import_module(module), name))
    if name not in _RENAMED_KEYWORDS:
        raise AttributeError(name)
    module, renamed = _RENAMED_KEYWORDS[name]
    return _accepting(getattr(importlib.import_module(module), name), renamed)


def get_feature_names(vectorizer: Any) -> list[str]:
    return vectorizer.get_feature_names_out().tolist()
