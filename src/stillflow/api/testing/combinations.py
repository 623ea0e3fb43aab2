"""Tests that run once for each combination of their arguments."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

from absl.testing import parameterized

from stillflow.graph.graph import Graph

Combination = dict[str, Any]


class NamedObject:
    """An argument with a name for the test's title."""

    def __init__(self, name: str, obj: Any) -> None:
        self._name, self._obj = name, obj

    def __getattr__(self, name: str) -> Any:
        return getattr(self._obj, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._obj(*args, **kwargs)

    def __repr__(self) -> str:
        return self._name


def combine(**kwargs: Any) -> list[Combination]:
    """Each choice of one item from every list. What is no list is the only choice."""
    keys = sorted(kwargs)
    choices = [kwargs[key] if isinstance(kwargs[key], list) else [kwargs[key]] for key in keys]
    return [dict(zip(keys, values)) for values in itertools.product(*choices)]


def times(*combined: list[Combination]) -> list[Combination]:
    products = []
    for parts in itertools.product(*combined):
        products.append({key: value for part in parts for key, value in part.items()})
        if len(products[-1]) != sum(map(len, parts)):
            raise ValueError(f"Keys need to not overlap: {[list(part) for part in parts]}")
    return products


def title_of(combination: Combination) -> str:
    words = ("".join(filter(str.isalnum, str(part))) for pair in combination.items() for part in pair)
    return "_".join(["_test", *words])


def generate(combinations: list[Combination]) -> Callable[[Any], Any]:
    """Decorates a test or a class of them. Combinations for eager mode or for TensorFlow 2 are skipped."""

    def decorate(test: Any) -> Any:
        titled = [{**each, "testcase_name": title_of(each)} for each in combinations]
        if isinstance(test, type):
            for name, method in list(vars(test).items()):
                if name.startswith("test") and inspect.isfunction(method):
                    setattr(test, name, _in_its_mode(method))
        return parameterized.named_parameters(titled)(test if isinstance(test, type) else _in_its_mode(test))

    return decorate


def _in_its_mode(test: Callable[..., Any]) -> Callable[..., None]:
    named = inspect.signature(test).parameters

    @functools.wraps(test)
    def run(self: Any, **options: Any) -> None:
        if options.get("mode") == "eager" or options.get("tf_api_version") == 2:
            self.skipTest("It needs eager execution or TensorFlow 2 behaviour.")
        given = {key: value for key, value in options.items() if key in named or key not in ("mode", "tf_api_version")}
        with Graph().as_default():
            test(self, **given)

    return run
