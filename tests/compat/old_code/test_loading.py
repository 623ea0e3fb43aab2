"""Which code is old, by every route. `np.float` tells, since today's NumPy lacks it."""

import pytest

from stillflow.compat.old_code import compiler, ownership
from tests.programs import output, python, run_source, stillflow, write

IS_OLD = "import numpy as np\ntry:\n    old = np.float is float\nexcept AttributeError:\n    old = False\n"
REPORTS = IS_OLD + "print(old)\n"


def test_every_route_to_the_programs_own_code(tmp_path):
    write(tmp_path / "own.py", REPORTS)
    routes = [
        "import own",
        "importlib.reload(own)",
        "runpy.run_path('own.py')",
        "runpy.run_module('own')",
        "exec(open('own.py').read())",
        "exec(compile(open('own.py').read(), 'own.py', 'exec'), {})",
        "print(eval(' np.int') is int)",
        "imp.load_source('a', 'own.py')",
        "imp.load_module('b', *imp.find_module('own'))",
        "spec = importlib.util.spec_from_file_location('c', 'own.py'); spec.loader.exec_module(imp.new_module('c'))",
        "subprocess.run([sys.executable, 'own.py'])",
        "subprocess.run([sys.executable, '-m', 'own'])",
    ]
    source = "\n".join(["import imp, importlib.util, runpy, subprocess, sys", *routes])
    assert output(run_source(tmp_path, source, PYTHONUNBUFFERED="1")).split() == ["True"] * len(routes)
    assert output(stillflow("run", "-m", "own", cwd=tmp_path)) == "True"
    assert not list(tmp_path.rglob("__pycache__"))


def test_python_2_code_is_old_too(tmp_path):
    write(tmp_path / "own.py", "import numpy as np\nprint np.int(np.ones(1) * 7) / 2")
    source = """
        import imp, runpy, subprocess, sys
        import own
        execfile("own.py")
        imp.load_source("again", "own.py")
        runpy.run_path("own.py")
        print "child"
        sys.stdout.flush()
        subprocess.call([sys.executable, "own.py"])
    """
    assert output(run_source(tmp_path, source)).split() == ["3", "3", "3", "3", "child", "3"]


def test_a_spawned_child_of_a_child_is_old(tmp_path):
    child = """
        import multiprocessing, os, sys, numpy as np
        def work():
            print(np.int("3"))
        if __name__ == "__main__":
            print(sys.argv, os.path.basename(sys.path[0]), __spec__, flush=True)
            multiprocessing.get_context("spawn").Process(target=work).start()
    """
    write(tmp_path / "tools" / "child.py", child)
    result = run_source(tmp_path, "import subprocess, sys; subprocess.run([sys.executable, 'tools/child.py', 'x'])")
    assert output(result).split("\n") == ["['tools/child.py', 'x'] tools None", "3"]


@pytest.mark.parametrize("site", ["env/site-packages", "target"])
def test_installed_packages_are_old_if_written_for_tensorflow_1_or_its_pythons_or_named(tmp_path, site):
    (tmp_path / site / "any-1.0.dist-info").mkdir(parents=True)
    for name in ("graph_mode", "eager", "unrelated", "named", "dated", "recent"):
        write(tmp_path / site / name / "__init__.py", REPORTS)
    for name, pythons in ("dated", ["2.7", "3.5"]), ("recent", ["3.7", "3.10"]):
        claims = "".join(f"Classifier: Programming Language :: Python :: {each}\n" for each in pythons)
        write(tmp_path / site / f"{name}-1.0.dist-info" / "METADATA", claims)
    write(tmp_path / site / "graph_mode" / "model.py", "import tensorflow as tf\ntf.placeholder")
    write(tmp_path / site / "eager" / "model.py", "import tensorflow as tf\ntf.function")
    write(tmp_path / "program.py", "import graph_mode, eager, unrelated, named, dated, recent")
    result = stillflow("run", "--old-code", "named", "program.py", cwd=tmp_path, PYTHONPATH=str(tmp_path / site))
    assert output(result).split() == ["True", "False", "False", "True", "True", "False"]


def test_bytecode_from_plain_python_is_not_trusted(tmp_path):
    write(tmp_path / "own.py", REPORTS)
    assert output(python("-c", "import own, py_compile; py_compile.compile('own.py')", cwd=tmp_path)) == "False"
    assert output(run_source(tmp_path, "import own")) == "True"
    assert output(python("-c", "import own", cwd=tmp_path)) == "False"


def test_the_cache_only_saves_time(tmp_path):
    cache = tmp_path / "cache"
    assert output(run_source(tmp_path, "print(1)", STILLFLOW_CACHE=str(cache))) == "1"
    assert output(run_source(tmp_path, "print(2)", STILLFLOW_CACHE=str(cache))) == "2"
    entries = list(cache.glob("old-code/*"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-9])
    assert output(run_source(tmp_path, "print(2)", STILLFLOW_CACHE=str(cache))) == "2"
    assert output(run_source(tmp_path, "print(3)", STILLFLOW_CACHE=str(entries[0] / "not a folder"))) == "3"


def test_a_traceback_has_the_programs_lines_and_one_error(tmp_path):
    write(tmp_path / "own.py", "import numpy as np\n\ndef pick(i):\n    return np.zeros(2)[i] * 2\n")
    error = run_source(tmp_path, "import own\nown.pick(5.0)").stderr
    assert [line.rpartition("/")[2] for line in error.splitlines() if "File" in line] == [
        'program.py", line 2, in <module>',
        'own.py", line 4, in pick',
    ]


def test_modules_from_an_old_protoc_import(tmp_path):
    from google.protobuf import descriptor_pb2

    schema = descriptor_pb2.FileDescriptorProto(name="box.proto", dependency=["tensorflow/core/framework/types.proto"])
    schema.message_type.add(name="Box").field.add(name="kind", number=1, label=1, type_name=".tensorflow.DataType")
    generated = f"""
        import sys
        _b = lambda x: x.encode('latin1')
        from google.protobuf import descriptor as _descriptor
        from google.protobuf import reflection as _reflection
        from tensorflow.core.framework import types_pb2 as tensorflow_dot_types__pb2
        DESCRIPTOR = _descriptor.FileDescriptor(
            name='box.proto', package='', serialized_pb=_b({schema.SerializeToString().decode("latin1")!a}))
        _BOX = _descriptor.Descriptor(name='Box')
    """
    write(tmp_path / "box_pb2.py", generated)
    source = """
        import pickle, box_pb2
        from google.protobuf.internal import api_implementation
        print(api_implementation.Type() != "python", pickle.loads(pickle.dumps(box_pb2.Box(kind=1))))
    """
    assert output(run_source(tmp_path, source)) == "True kind: DT_FLOAT"


@pytest.mark.parametrize(("version", "python_of_it"), [("1.15.0", 3), ("2.20.0", None)])
def test_only_tensorboard_1_is_old(tmp_path, version, python_of_it):
    site = tmp_path / "site-packages"
    write(site / f"tensorboard-{version}.dist-info" / "METADATA", "")
    assert ownership.python_of(str(site / "tensorboard" / "lazy.py")) == python_of_it


@pytest.mark.filterwarnings("error")
def test_old_spellings_draw_no_warning():
    namespace = {}
    exec(compiler.compile_file(b"x = 1\nsame = x is 1", "old.py", 3), namespace)
    assert namespace["same"]


def test_tests_under_pytest_are_old_code(tmp_path):
    write(tmp_path / "test_old.py", IS_OLD + "def test_it():\n    assert old\n")
    ran = stillflow("run", "-m", "pytest", "-q", cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 passed" in ran.stdout
