"""Keras's recurrent layers with the defaults of TensorFlow 2."""

import inspect
from typing import Any

from stillflow.api.keras.layers import cells, recurrent


def _with_defaults(layer: Any, cell: Any, **defaults: Any) -> Any:
    order = list(inspect.signature(cell).parameters)
    defaults |= {"recurrent_activation": "sigmoid", "implementation": 2}

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        unset = {name: value for name, value in defaults.items() if name not in order[: len(args)]}
        layer.__init__(self, *args, **unset | kwargs)

    return type(layer.__name__, (layer,), {"__init__": __init__, "__module__": __name__})


LSTMCell = _with_defaults(cells.LSTMCell, cells.LSTMCell)
LSTM = _with_defaults(recurrent.LSTM, cells.LSTMCell)
GRUCell = _with_defaults(cells.GRUCell, cells.GRUCell, reset_after=True)
GRU = _with_defaults(recurrent.GRU, cells.GRUCell, reset_after=True)
