"""Counts the elements of a model's variables and activations."""

from typing import Any


def tensor_description(var: Any) -> str:
    sizes = var.shape.as_list() if var.shape.ndims else []
    return f"({var.dtype.name} {'x'.join('?' if size is None else str(size) for size in sizes)})"


def _print_table(heading: str, lines: list[str]) -> None:
    print("---------", heading, "---------", *lines, sep="\n")


def analyze_vars(variables: Any, print_info: bool = False) -> tuple[int, int]:
    """The number of elements, and of bytes."""
    total_size, total_bytes, lines = 0, 0, []
    for variable in variables:
        size = variable.shape.num_elements() or 0
        total_size, total_bytes = total_size + size, total_bytes + size * variable.dtype.size
        lines.append(f"{variable.name} {tensor_description(variable)} [{size}, bytes: {size * variable.dtype.size}]")
    if print_info:
        totals = [f"Total size of variables: {total_size}", f"Total bytes of variables: {total_bytes}"]
        _print_table("Variables: name (type shape) [size]", lines + totals)
    return total_size, total_bytes


def analyze_ops(graph: Any, print_info: bool = False) -> int:
    """The number of elements in all outputs whose shapes are known."""
    sizes = {op: sum(output.shape.num_elements() or 0 for output in op.outputs) for op in graph.get_operations()}
    if print_info:
        lines = [f"{op.name} \t-> {', '.join(map(tensor_description, op.outputs))} [{sizes[op]}]" for op in sizes]
        _print_table("Operations: name -> (type shapes) [size]", lines)
    return sum(sizes.values())
