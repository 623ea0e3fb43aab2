import py_compile
import shutil
import subprocess
import sysconfig
import zipapp

import pytest

from stillflow import __version__
from tests.programs import output, python, run_source, stillflow, write

REPORT = """
    import sys
    main = sys.modules["__main__"]
    print(sys.argv, sys.path, __name__, __file__, __package__, __spec__ and __spec__.name, "__cached__" in globals())
    print([kind.__name__ for kind in type(__loader__).__mro__ if not kind.__module__.startswith("stillflow")])
    print(vars(main) is globals(), type(__builtins__), sorted(globals()))
"""


@pytest.fixture
def folder(tmp_path):
    for name in ("script.py", "sub/no suffix", "app/__main__.py", "package/__main__.py", "package/tool.py", "-odd.py"):
        write(tmp_path / name, REPORT)
    (tmp_path / "link.py").symlink_to("sub/no suffix")
    zipapp.create_archive(tmp_path / "app", tmp_path / "app.zip")
    py_compile.compile(tmp_path / "script.py", tmp_path / "compiled.pyc")
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        ["script.py", "--help", "--tf", "9", "--", "-m", "--version", ""],
        ["script.py", "--", "x"],
        ["--", "-odd.py"],
        ["./sub/no suffix"],
        ["link.py"],
        ["compiled.pyc"],
        ["app", "a"],
        ["app.zip", "a"],
        ["-m", "package", "-h"],
        ["-m", "package.tool", "--tf=1"],
    ],
    ids=" ".join,
)
def test_a_program_sees_what_it_sees_under_python(folder, arguments):
    assert output(stillflow("run", *arguments, cwd=folder)) == output(python(*arguments, cwd=folder))


@pytest.mark.parametrize("program", ["script.py", "app"])
def test_a_safe_path_stays_safe(folder, program):
    ours = stillflow("run", program, cwd=folder, PYTHONSAFEPATH="1")
    assert output(ours) == output(python(program, cwd=folder, PYTHONSAFEPATH="1"))


@pytest.mark.parametrize(
    "source",
    [
        b"raise SystemExit(7)",
        b"raise SystemExit('why')",
        b"def f():\n    1 / 0\nf()",
        b"x = = 1",
        b"import signal\nsignal.raise_signal(signal.SIGINT)",
        b"\xef\xbb\xbfprint(ascii('\xc3\xa9'))\r\nprint(ascii('''a\r\nb'''))\r\n",
        b"# coding: latin-1\nprint(ascii('\xe9'))",
        b"x: int = 1\nprint(__annotations__)",
    ],
)
def test_output_and_status_are_pythons(tmp_path, source):
    (tmp_path / "program.py").write_bytes(source)
    ours, theirs = stillflow("run", "program.py", cwd=tmp_path), python("program.py", cwd=tmp_path)
    chosen, _, stderr = ours.stderr.partition("\n")
    assert chosen.startswith("stillflow: TensorFlow 1.15")
    assert (ours.returncode, ours.stdout, stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


@pytest.mark.parametrize("arguments", [["program.py"], ["-m", "program"]])
def test_main_outlives_the_script(tmp_path, arguments):
    source = """
        import atexit, pickle, threading
        class Model: pass
        def round_trip():
            print(type(pickle.loads(pickle.dumps(Model()))) is Model)
        atexit.register(round_trip)
        threading.Thread(target=lambda: (threading.main_thread().join(), round_trip())).start()
    """
    write(tmp_path / "program.py", source)
    assert output(stillflow("run", *arguments, cwd=tmp_path)).split() == ["True", "True"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "absent.py"], 2, "absent.py': [Errno 2] No such file"),
        (["run", "-m", "absent"], 1, "No module named absent"),
        (["run", "."], 1, "can't find '__main__' module"),
        (["run"], 2, "name the program"),
        (["run", "--tf", "2.3", "absent.py"], 2, "'2.3' is not a TensorFlow release"),
        ([], 2, "COMMAND"),
    ],
)
def test_a_bad_command_line_is_explained(tmp_path, arguments, status, message):
    result = stillflow(*arguments, cwd=tmp_path)
    assert result.returncode == status
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_installed_command_has_version_and_help():
    command = shutil.which("stillflow", path=sysconfig.get_path("scripts"))
    assert subprocess.check_output([command, "--version"], text=True).strip() == f"stillflow {__version__}"
    assert "--tf RELEASE" in subprocess.check_output([command, "run", "--help"], text=True)


def test_start_up_loads_no_numerical_library(tmp_path):
    source = """
        import sys
        import tensorflow as tf
        print(tf.__name__, {"numpy", "scipy", "torch", "absl", "google.protobuf"} & sys.modules.keys())
    """
    assert output(run_source(tmp_path, source)) == "tensorflow set()"
