"""`tensorflow.python.ops.variables.Variable`, which stopped being `tf.Variable`."""

from typing import Any

from stillflow.api.v2 import core
from stillflow.api.variables import variable
from stillflow.graph.releases import Change


def __getattr__(name: str) -> Any:
    if name != "Variable":
        raise AttributeError(name)
    return core.Variable if Change.INTERNAL_RESOURCE_VARIABLES else variable.Variable
