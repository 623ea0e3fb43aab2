"""`--profile`, `--trace`, `--device` and `--native`."""

import json
import re

import pytest

from stillflow.backends import gpus
from tests import programs

COUNTING = """
    import tensorflow as tf
    x = tf.placeholder(tf.float32, [3])
    y = tf.py_func(abs, [tf.tanh(x)], tf.float32)
    session = tf.Session()
    for _ in range(3):
        print(session.run(y, {x: [0, 0, 0]}))
"""


def test_a_profile_names_ops_lines_and_what_was_not_compiled(tmp_path):
    programs.write(tmp_path / "program.py", COUNTING)
    result = programs.stillflow("run", "--trace", "trace.json", "program.py", cwd=tmp_path, STILLFLOW_NATIVE="always")
    assert programs.output(result).count("[0. 0. 0.]") == 3
    assert re.search(r" 0%  PyFunc\n", result.stderr) and "program.py:4  y = tf.py_func(abs" in result.stderr
    assert "2 ops up to PyFunc, run 3 times: compiled for 2 of them\n  1 PyFunc left to Python: " in result.stderr
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} == {"Tanh", "PyFunc", "CompiledPlan"}


def test_children_inherit_the_device_and_the_native_tier(tmp_path):
    child = "from stillflow.runtime.settings import for_new_sessions as s; print(s.device, s.native, flush=True)"
    source = f"import subprocess, sys\n{child}\nsubprocess.run([sys.executable, '-c', {child!r}])"
    programs.write(tmp_path / "program.py", source)
    result = programs.stillflow("run", "--device", "cpu", "--native", "off", "program.py", cwd=tmp_path)
    assert programs.output(result) == "cpu off\ncpu off"


@pytest.mark.skipif(gpus.may_exist(), reason="this machine has NVIDIA's driver")
def test_cuda_is_refused_at_once_with_no_driver():
    result = programs.stillflow("run", "--device", "cuda", "program.py")
    assert result.returncode == 2 and "no NVIDIA driver" in result.stderr
