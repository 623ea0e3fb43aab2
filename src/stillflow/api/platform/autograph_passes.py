"""TensorFlow Probability imports AutoGraph's compiler passes, for an experiment that few of its users touch."""

from typing import Any

from stillflow.graph.errors import NotInStillflowError


class Absent:
    """Can be imported and derived from, and fails when it is used."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise NotInStillflowError("the compiler passes inside TensorFlow's AutoGraph")
