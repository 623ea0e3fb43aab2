"""The parts of TensorFlow that stillflow leaves out on purpose, and what to tell a program that asks for one."""

import re

_EAGER = "Eager execution is out of scope: stillflow runs graphs in a Session."
_TPU = "TPU programs are out of scope, but for TPUEstimator, which runs on the local device."
_LITE = "TF Lite is out of scope. Write a SavedModel or a frozen graph, and convert that with TensorFlow."
_COMPILED = "Libraries that are compiled for TensorFlow are out of scope, since there is no TensorFlow to link them to."

_REASONS = {
    r"contrib\.eager": _EAGER,
    r"(contrib\.|python\.|estimator\.)?tpu|(contrib\.distribute|distribute\.experimental)\.TPUStrategy": _TPU,
    # Only TPU and XLA code derives from these. Here branches are dataflow and loops are regions, with no context.
    r"python\.ops\.control_flow_ops\.(XLA)?ControlFlowContext": _TPU,
    r"(contrib\.)?lite": _LITE,
    r"sysconfig|load_library|load_file_system_library|CXX11_ABI_FLAG|MONOLITHIC_BUILD": _COMPILED,
}


def reason(name: str) -> str | None:
    """Why there is nothing at a path such as `tensorflow.lite.Interpreter`, if that is on purpose."""
    below = name.partition(".")[2].removeprefix("compat.v1.")
    return next((why for area, why in _REASONS.items() if re.match(rf"({area})(\.|$)", below)), None)
