"""Copies the ops of a traced function to where it is called, so that plans and gradients see ordinary ops."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.random.seeds import seed_attrs
from stillflow.graph import nest, registry
from stillflow.graph.composites import convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import convert
from stillflow.graph.functions import FunctionGraph, add_call
from stillflow.graph.regions import Loop, Region, loop_left_by
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor

_gradient_numbers = itertools.count()


class Inliner:
    """One copy. Branches need no care, being dataflow; each loop gets a twin."""

    def __init__(self, source: FunctionGraph, given: dict[Tensor, Tensor], level: Loop | None = None) -> None:
        self._source, self._graph = source, get_default_graph()
        self.tensors = dict(given)
        self.ops = {ours.op: theirs.op for ours, theirs in given.items()}
        self._regions: dict[Loop | None, Region | None] = {level: self._graph.scopes.region}
        self._scope = self._graph.get_name_scope()

    def copy(self, ops: Sequence[Operation]) -> None:
        """Takes ops in the order in which they were made."""
        outside = {inside.op: outer for outer, inside in self._source.captures.items()}
        made = []
        for op in (op for op in ops if op not in self.ops):
            if op in outside:
                self.tensors[op.outputs[0]] = convert(outside[op])
                self.ops[op] = self.tensors[op.outputs[0]].op
            else:
                self._copy_op(op)
                made.append(op)
        for op in made:  # These edges may lead to later ops.
            twin = self.ops[op]
            twin.control_inputs += [self.ops[other] for other in op.control_inputs]
            if op.type == "LoopVariable" and twin.loop is not None:
                twin.loop.set_next(twin.outputs[0], self.tensors[op.inputs[1]])

    def copy_for(self, tensors: Iterable[Tensor], targets: Iterable[Operation] = ()) -> None:
        """Copies what these need, and has not been copied yet."""

        def sources(op: Operation) -> list[Operation]:
            if op in self.ops:
                return []
            counter = loop_left_by(op).variables[:1] if op.type == "Exit" else []  # It tells if the loop is live.
            return [*(tensor.op for tensor in op.inputs + counter), *op.control_inputs]

        needed = reachable([*(tensor.op for tensor in tensors), *targets], sources)
        for op in needed:
            if op not in self.ops and op.outputs and op.outputs[0] in self._source.arguments:
                raise ValueError(f"This needs a value for {op.name!r}, an argument of {self._source.name}.")
        self.copy(sorted(needed, key=lambda op: op._id))

    def _region(self, loop: Loop | None) -> Any:
        if loop not in self._regions:
            assert loop is not None
            name = self._graph.unique_name(loop.name.rstrip("/"))
            self._regions[loop] = Loop(self._region(loop.outer_loop), f"{name}/", loop.back_prop)
        return self._regions[loop]

    def _copy_op(self, op: Operation) -> None:
        if op.type == "LoopVariable":
            first = self.tensors[op.inputs[0]]
            twin = self._region(op.loop).add_variable(first, op.outputs[0].static_shape, op.name).op
        elif op.type == "Exit":
            loop = self._region(loop_left_by(op))
            variable, loop.predicate = (self.tensors[tensor] for tensor in op.inputs)
            twin = loop.add_exit(variable, op.name).op
        else:
            with self._graph.in_region(self._region(op.loop)):
                twin = self._plain_copy(op, [self.tensors[tensor] for tensor in op.inputs])
        twin.device, twin._callers = op.device or twin.device, op._callers
        self.ops[op] = twin
        for ours, theirs in zip(op.outputs, twin.outputs):
            theirs.set_shape(ours.static_shape)
            self.tensors[ours] = theirs

    def _plain_copy(self, op: Operation, inputs: list[Tensor]) -> Operation:
        if op.rule.signature.type == "StatefulPartitionedCall" and "f" not in op.attrs:
            return add_call(self._graph, op.rule.f, inputs, op.name)
        attrs = {key: value for key, value in op.attrs.items() if key != "_class"}
        if attrs.get("_any_stream"):  # Two calls must not draw the same numbers under a graph seed.
            attrs |= {key: value or 0 for key, value in seed_attrs(None).items()}
        if op.type == "TensorArrayGradV3":
            attrs["source"] = f"{self._scope}/{attrs['source']}"
        if op.type == "TensorArrayV3":  # In TensorFlow's functions it is a list, which reading leaves whole.
            attrs["clear_after_read"] = False
        if registry.registered_gradients.get(attrs.get("_gradient_op_type", "")):
            attrs["_gradient_op_type"] = self._own_gradient(op)
        return self._graph.add_operation(op.type, inputs, attrs, op.name)

    def _own_gradient(self, op: Operation) -> str:
        """A program's gradient function may use tensors of the trace. So it is traced there too, and copied."""
        source, name = self._source, f"InlinedGradient-{next(_gradient_numbers)}"

        @registry.RegisterGradient(name)
        def gradient(twin: Operation, *incoming: Any) -> Any:
            given = dict(self.tensors)

            def stand_in(tensor: Tensor | None) -> Tensor | None:
                if tensor is None:
                    return None
                placeholder = source.add_placeholder(tensor.dtype, tensor.static_shape, "gradient")
                given[placeholder] = tensor
                return placeholder

            function: Any = registry.registered_gradients[op.attrs["_gradient_op_type"]]
            with source.as_default(), source.building_in(op.loop):
                found = function(op, *nest.map_structure(stand_in, incoming, expand_composites=True))
                outgoing = [
                    None if each is None else convert_to_tensor_or_indexed_slices(each)
                    for each in (found if isinstance(found, list | tuple) else [found])
                ]
            inliner = Inliner(source, given, op.loop)
            inliner.ops = self.ops | inliner.ops
            level = op.loop
            while level is not None:
                level = level.outer_loop
                inliner._regions[level] = inliner._regions[op.loop]
            inliner.copy_for(each for each in nest.flatten(outgoing, expand_composites=True) if each is not None)
            return inliner.translated(outgoing)

        return name

    def translated(self, structure: Any) -> Any:
        copied = nest.map_structure(lambda leaf: self.tensors.get(leaf, leaf), structure, expand_composites=True)
        for leaf in nest.flatten(copied):
            if isinstance(leaf, TensorArray):
                leaf.handle = self.tensors.get(leaf.handle, leaf.handle)
        return copied
