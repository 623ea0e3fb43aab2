"""`einsum`, as transposes, reshapes and matrix products."""

import re
from typing import Any, NamedTuple

from stillflow.api.linalg.axes import product_of, reshaped, sizes_of, transposed
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import Dim, merge_dims
from stillflow.ops import Tensor, raw

_SUBSCRIPTS = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"(?P<inputs>{_SUBSCRIPTS}(?:,{_SUBSCRIPTS})*)(?:->(?P<output>{_SUBSCRIPTS}))?")

# A letter, or for an axis under the ellipsis its position from the right, as a negative number.
Label = str | int


class _Term(NamedTuple):
    tensor: Tensor
    labels: list[Label]

    def arranged(self, labels: list[Label]) -> Tensor:
        return transposed(self.tensor, [self.labels.index(label) for label in labels])


def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Multiplies the inputs from left to right, and sums over each axis as soon as nothing later needs it."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise TypeError(f"invalid keyword arguments for this function: {', '.join(sorted(kwargs))}")
    with name_scope(name, "einsum", inputs):
        terms, output = _parse(equation, [convert_to_tensor(each) for each in inputs])
        _check_sizes(terms)
        result, *rest = map(_take_diagonals, terms)
        while rest:
            term = rest.pop(0)
            result = _multiply(result, term, {*output, *(label for later in rest for label in later.labels)})
        return _sum_unless(result, set(output)).arranged(output)


def _parse(equation: str, inputs: list[Tensor]) -> tuple[list[_Term], list[Label]]:
    match = _EQUATION.fullmatch(equation.replace(" ", ""))
    if match is None:
        raise ValueError(f"Indices have incorrect format: {equation}")
    subscripts = match["inputs"].split(",")
    if len(subscripts) != len(inputs):
        raise ValueError(f'Got {len(inputs)} arguments for equation "{equation}", expecting {len(subscripts)}')
    terms = [_term(tensor, text) for tensor, text in zip(inputs, subscripts)]
    labels = [label for term in terms for label in term.labels]
    once = sorted(label for label in labels if isinstance(label, str) and labels.count(label) == 1)
    text = "..." + "".join(once) if match["output"] is None else match["output"]
    output = _expand(text, len({label for label in labels if isinstance(label, int)}))
    if len(set(output)) < len(output) or not set(output) <= set(labels):
        raise ValueError(f"Each output axis must appear once, and also in an input: {equation}")
    return terms, output


def _term(tensor: Tensor, text: str) -> _Term:
    rank, named = tensor.static_shape.rank, len(text.replace("...", ""))
    if rank is None:
        if "..." in text:
            raise ValueError(f"Unable to statically infer the axes of the ellipsis: {tensor.name} has unknown rank")
        tensor, rank = raw.EnsureShape(tensor, shape=[None] * named), named
    labels = _expand(text, rank - named)
    if len(labels) != rank:
        raise ValueError(f"The subscripts {text!r} do not fit {tensor.name}, which has rank {rank}")
    return _Term(tensor, labels)


def _expand(text: str, count: int) -> list[Label]:
    before, ellipsis, after = text.partition("...")
    return [*before, *range(-count if ellipsis else 0, 0), *after]


def _check_sizes(terms: list[_Term]) -> None:
    """A size of one is left to the products, where it may broadcast."""
    sizes: dict[Label, Dim] = {}
    for tensor, labels in terms:
        for label, size in zip(labels, tensor.static_shape):
            if size != 1:
                sizes[label] = merge_dims(sizes.get(label), size)


def _take_diagonals(term: _Term) -> _Term:
    while repeated := [label for label in term.labels if term.labels.count(label) > 1]:
        pair = [axis for axis, label in enumerate(term.labels) if label == repeated[0]][:2]
        others = [axis for axis in range(len(term.labels)) if axis not in pair]
        merge_dims(*(term.tensor.static_shape[axis] for axis in pair))
        diagonal = raw.MatrixDiagPart(transposed(term.tensor, others + pair))
        term = _Term(diagonal, [term.labels[axis] for axis in others] + repeated[:1])
    return term


def _sum_unless(term: _Term, needed: set[Label]) -> _Term:
    axes = [axis for axis, label in enumerate(term.labels) if label not in needed]
    return _Term(raw.Sum(term.tensor, axes), [label for label in term.labels if label in needed]) if axes else term


def _multiply(a: _Term, b: _Term, needed: set[Label]) -> _Term:
    a, b = _sum_unless(a, needed | set(b.labels)), _sum_unless(b, needed | set(a.labels))
    batch = [label for label in a.labels if label in b.labels and label in needed]
    summed = [label for label in a.labels if label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    labels = batch + rows + columns
    if not summed:
        return _Term(_spread(a, labels) * _spread(b, labels), labels)
    left, right = a.arranged(batch + rows + summed), b.arranged(batch + summed + columns)
    left, right = _flatten(left, len(batch), len(rows)), _flatten(right, len(batch), len(summed))
    product = (raw.BatchMatMulV2 if batch else raw.MatMul)(left, right, name="MatMul")
    if len(rows) == len(columns) == 1:
        return _Term(product, labels)
    sizes = dict(zip(a.labels + b.labels, sizes_of(a.tensor) + sizes_of(b.tensor)))
    leading = sizes_of(product)[:-2] if batch else []
    return _Term(reshaped(product, leading + [sizes[label] for label in rows + columns]), labels)


def _spread(term: _Term, labels: list[Label]) -> Tensor:
    """Has an axis for each label, of size one for those that the term lacks."""
    tensor = term.arranged([label for label in labels if label in term.labels])
    for axis, label in enumerate(labels):
        if label not in term.labels:
            tensor = raw.ExpandDims(tensor, axis)
    return tensor


def _flatten(x: Tensor, batch_rank: int, row_rank: int) -> Tensor:
    """Makes matrices of the axes after the batch."""
    if row_rank == 1 and x.static_shape.rank == batch_rank + 2:
        return x
    sizes, split = sizes_of(x), batch_rank + row_rank
    return reshaped(x, [*sizes[:batch_rank], product_of(sizes[batch_rank:split]), product_of(sizes[split:])])
