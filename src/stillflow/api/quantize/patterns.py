"""`graph_matcher` and `input_to_ops`, with which programs write rewrites of their own."""

from __future__ import annotations

import abc
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.tensor import Tensor


class MatchResult:
    """The op that each pattern matched, and the output of it through which the match went on."""

    def __init__(self) -> None:
        self._found: dict[Pattern | str, tuple[Operation, Tensor | None]] = {}

    def add(self, pattern: OpTypePattern, op: Operation, tensor: Tensor | None) -> None:
        if pattern.name in self._found:
            raise ValueError(f"Name {pattern.name} is already bound to another pattern")
        self._found[pattern] = op, tensor
        if pattern.name is not None:
            self._found[pattern.name] = op, tensor

    def get_op(self, pattern_or_name: Pattern | str) -> Operation | None:
        return self._lookup(pattern_or_name)[0]

    def get_tensor(self, pattern_or_name: Pattern | str) -> Tensor | None:
        return self._lookup(pattern_or_name)[1]

    def merge_from(self, other_match_result: MatchResult) -> None:
        self._found.update(other_match_result._found)

    def _lookup(self, key: Pattern | str) -> tuple[Operation | None, Tensor | None]:
        if not isinstance(key, Pattern | str):
            raise ValueError(f"pattern_or_name has type {type(key)}. Expect Pattern or str.")
        return self._found.get(key, (None, None))


class Pattern(abc.ABC):
    @abc.abstractmethod
    def match(self, op: Operation, tensor: Tensor | None) -> MatchResult | None: ...


class OpTypePattern(Pattern):
    """`op_type` is a type, several joined by `|`, or `*`. With no `inputs`, any will do."""

    def __init__(
        self,
        op_type: str,
        name: str | None = None,
        inputs: Sequence[Pattern | str] | None = None,
        ordered_inputs: bool = True,
    ) -> None:
        if len(inputs or ()) > 8 and not ordered_inputs:
            raise ValueError("Only < 8 inputs are allowed when ordered_inputs is False.")
        self.name, self._types, self._is_ordered = name, op_type.split("|"), ordered_inputs
        self._inputs = [OpTypePattern(each) if isinstance(each, str) else each for each in inputs or ()]

    def match(self, op: Operation, tensor: Tensor | None) -> MatchResult | None:
        if self._types != ["*"] and op.type not in self._types:
            return None
        if self._inputs and len(self._inputs) != len(op.inputs):
            return None
        for patterns in [self._inputs] if self._is_ordered else itertools.permutations(self._inputs):
            result = MatchResult()
            result.add(self, op, tensor)
            for pattern, source in zip(patterns, op.inputs):
                if (part := pattern.match(source.op, source)) is None:
                    break
                result.merge_from(part)
            else:
                return result
        return None


class OneofPattern(Pattern):
    def __init__(self, sub_patterns: Sequence[Pattern]) -> None:
        self._options = sub_patterns

    def match(self, op: Operation, tensor: Tensor | None) -> MatchResult | None:
        return next(filter(None, (option.match(op, tensor) for option in self._options)), None)


class GraphMatcher:
    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern

    def match_op(self, op: Operation) -> MatchResult | None:
        return self._pattern.match(op, None)

    def match_ops(self, ops: Iterable[Operation]) -> Iterator[MatchResult]:
        return filter(None, map(self.match_op, ops))

    def match_graph(self, graph: Graph) -> Iterator[MatchResult]:
        return self.match_ops(graph.get_operations())


class InputToOps:
    """The consumers of each op as they were when this was made, gradient ops apart."""

    def __init__(self, graph: Graph) -> None:
        self.mapping: dict[Tensor, set[Operation]] = defaultdict(set)
        for op in graph.get_operations():
            if not op.name.startswith(
                ("gradients/", "RMSProp/", "Adagrad/", "Const_", "HistogramSummary", "ScalarSummary")
            ):
                for tensor in op.inputs:
                    self.mapping[tensor].add(op)

    def ConsumerOperations(self, producer_op: Operation) -> set[Operation]:
        return {op for tensor in producer_op.outputs for op in self.mapping.get(tensor, ())}
