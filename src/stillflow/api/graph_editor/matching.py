"""The `match` module of release 0.12."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.graph_editor.selection import can_be_regex, make_regex
from stillflow.ops import Operation


def op_type(op_types: Any, op: Operation | None = None) -> Any:
    """Whether the op has one of the types; with no op, a function that says so."""
    types = [op_types] if isinstance(op_types, str) else op_types
    return (lambda other: other.type in types) if op is None else op.type in types


class OpMatcher:
    """Tests an op by a pattern for its name, a function, the op itself or True, and optionally its neighbours too."""

    def __init__(self, positive_filter: Any) -> None:
        self._tests: list[Callable[[Operation], Any]] = []
        if can_be_regex(positive_filter):
            self._tests.append(lambda op: make_regex(positive_filter).search(op.name))
        elif isinstance(positive_filter, Operation):
            self._tests.append(lambda op: op is positive_filter)
        elif callable(positive_filter):
            self._tests.append(positive_filter)
        elif positive_filter is not True:
            raise ValueError(f"Cannot finalize the positive filter: {positive_filter}")

    def __call__(self, op: Operation) -> bool:
        if not isinstance(op, Operation):
            raise TypeError(f"Expect tf.Operation, got: {type(op)}")
        return all(test(op) for test in self._tests)

    def input_ops(self, *args: Any) -> OpMatcher:
        return self._with(args, lambda op: [[tensor.op] for tensor in op.inputs])

    def control_input_ops(self, *args: Any) -> OpMatcher:
        return self._with(args, lambda op: [[other] for other in op.control_inputs])

    def output_ops(self, *args: Any) -> OpMatcher:
        """For each output, a filter or a list of them. Each must fit one of that output's consumers."""
        return self._with(args, lambda op: [tensor.consumers() for tensor in op.outputs])

    def _with(self, filters: Sequence[Any], candidates: Callable[[Operation], list[list[Operation]]]) -> OpMatcher:
        listed = [each if isinstance(each, list | tuple) else [each] for each in filters]
        wanted = [[OpMatcher(each) for each in group if each is not None] for group in listed]

        def test(op: Operation) -> bool:
            found = candidates(op)
            pairs = zip(wanted, found)
            return len(found) == len(wanted) and all(any(map(fits, ops)) for group, ops in pairs for fits in group)

        self._tests.append(test)
        return self
