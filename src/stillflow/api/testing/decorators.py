"""The decorators of `test_util`, which choose the modes that a test runs in. The only mode here is a graph's."""

import functools
import unittest
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from stillflow.api.devices import is_gpu_available
from stillflow.api.testing.combinations import combine, title_of
from stillflow.graph.graph import Graph

Decorator = Callable[[Any], Any]


def _now_or_later(decorator: Decorator, func: Any) -> Any:
    """Serves both `@name` and `@name()`."""
    return decorator if func is None else decorator(func)


def in_graph_mode(func: Any = None) -> Any:
    """For the decorators that ask for what always holds, or for a variant of it that gives the same values."""
    return _now_or_later(lambda test: test, func)


def in_graph_mode_because(reason: str, func: Any = None) -> Any:
    return in_graph_mode(func)


def needs_eager_mode(func: Any = None) -> Any:
    return _now_or_later(unittest.skip("stillflow has no eager execution"), func)


def skip_if(condition: bool | Callable[[], bool], reason: str = "the test's condition for skipping holds") -> Decorator:
    def decorator(test: Any) -> Any:
        @functools.wraps(test)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if condition() if callable(condition) else condition:
                raise unittest.SkipTest(reason)
            return test(*args, **kwargs)

        return checked

    return decorator


def run_gpu_only(func: Any = None) -> Any:
    return _now_or_later(skip_if(lambda: not is_gpu_available(), "the test needs a GPU"), func)


def run_in_graph_and_eager_modes(
    func: Any = None,
    config: Any = None,
    use_gpu: bool = True,
    reset_test: bool = True,
    assert_no_eager_garbage: bool = False,
) -> Any:
    """Runs the graph half, under a default session. The last two arguments concern the eager half."""

    def decorator(test: Any) -> Any:
        if isinstance(test, type):
            raise ValueError("This decorates a test method. For a class, use run_all_in_graph_and_eager_modes.")

        @functools.wraps(test)
        def in_session(self: Any, *args: Any, **kwargs: Any) -> None:
            with self.test_session(use_gpu=use_gpu, config=config):
                test(self, *args, **kwargs)

        return in_session

    return _now_or_later(decorator, func)


def build_as_function_and_v1_graph(func: Any = None) -> Any:
    def decorator(test: Any) -> Any:
        @functools.wraps(test)
        def in_new_graph(*args: Any, **kwargs: Any) -> None:
            with Graph().as_default():
                test(*args, **kwargs)

        return in_new_graph

    return _now_or_later(decorator, func)


def for_all_test_methods(decorator: Callable[..., Decorator], *args: Any, **kwargs: Any) -> Decorator:
    def decorate(cls: type) -> type:
        for name, member in list(vars(cls).items()):
            if name.startswith("test") and name != "test_session" and callable(member):
                setattr(cls, name, decorator(*args, **kwargs)(member))
        return cls

    return decorate


run_all_in_graph_and_eager_modes = for_all_test_methods(run_in_graph_and_eager_modes)


def generate_combinations_with_testcase_name(**kwargs: Any) -> list[dict[str, Any]]:
    """Arguments for absl's `named_parameters`: one set for each choice from the lists that are given."""
    return [OrderedDict(each, testcase_name=title_of(each)) for each in combine(**kwargs)]
