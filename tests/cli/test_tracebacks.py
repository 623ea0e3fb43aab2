import re

import pytest

from tests.programs import run_source, stillflow, write

PRELUDE = "import threading, tensorflow as tf\ndef fail():\n    tf.gfile.Remove('absent')\n"


def files_shown(result):
    return set(re.findall(r'File ".*?([\w.<> ]+)", line', result.stderr))


@pytest.mark.parametrize(
    "ending",
    [
        "fail()",
        "try:\n    fail()\nexcept Exception as error:\n    raise ValueError from error",
        "try:\n    fail()\nexcept Exception as error:\n    kept = error\nraise ExceptionGroup('all', [kept])",
        "threading.Thread(target=fail).start()",
    ],
)
def test_only_the_programs_frames_are_shown(tmp_path, ending):
    result = run_source(tmp_path, PRELUDE + ending)
    assert "line 3, in fail" in result.stderr
    assert "NotFoundError: absent" in result.stderr
    assert files_shown(result) - {"threading.py"} == {"program.py"}


def test_a_module_is_shown_without_its_launcher(tmp_path):
    write(tmp_path / "program.py", PRELUDE + "fail()")
    assert files_shown(stillflow("run", "-m", "program", cwd=tmp_path)) == {"program.py"}


def test_a_variable_keeps_every_frame(tmp_path):
    result = run_source(tmp_path, PRELUDE + "fail()", STILLFLOW_FULL_TRACEBACK="1")
    assert {"launch.py", "program.py", "gfile.py"} <= files_shown(result)
