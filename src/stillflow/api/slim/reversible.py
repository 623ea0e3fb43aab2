"""A reversible residual block as a layer, which also runs backwards. Its gradient keeps the activations."""

from collections.abc import Callable
from typing import Any

from stillflow.api.layers.base import Layer
from stillflow.api.variables.templates import make_template
from stillflow.ops import Tensor


class RevBlock(Layer):
    """`f` and `g` are one function for all layers, each with its own variables, or a function for each."""

    def __init__(
        self,
        f: Any,
        g: Any,
        num_layers: int = 1,
        f_side_input: Any = None,
        g_side_input: Any = None,
        use_efficient_backprop: bool = True,
        name: str = "revblock",
        **kwargs: Any,
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.num_layers = num_layers
        self._steps = list(zip(self._halves(f, f_side_input, "f"), self._halves(g, g_side_input, "g")))

    def _halves(self, functions: Any, side_input: Any, name: str) -> list[Callable[[Tensor], Tensor]]:
        functions = functions if isinstance(functions, list) else [functions] * self.num_layers
        if len(functions) != self.num_layers:
            raise ValueError(f"{name} has {len(functions)} functions for {self.num_layers} layers")

        def half(index: int, function: Any) -> Callable[[Tensor], Tensor]:
            template = make_template(f"revlayer_{index}/{name}", function)
            return lambda x: template(x, side_input) if side_input else template(x)

        return list(map(half, range(self.num_layers), functions))

    def call(self, inputs: Any, forward: bool = True) -> tuple[Tensor, Tensor]:
        first, second = inputs
        for f, g in self._steps if forward else reversed(self._steps):
            if forward:
                first += f(second)
                second += g(first)
            else:
                second -= g(first)
                first -= f(second)
        return first, second

    def forward(self, x1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
        return self([x1, x2])

    def backward(self, y1: Tensor, y2: Tensor) -> tuple[Tensor, Tensor]:
        return self([y1, y2], forward=False)
