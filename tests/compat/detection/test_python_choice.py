import pytest

from stillflow.compat.detection import programs, python_choice
from tests.compat.detection.projects import commit, lay_out, python_of


@pytest.mark.parametrize(
    ("code", "python"),
    [
        ("x = a / b", 3),
        ("print 'a'", 2),
        ("if x:\n\ta = 1\n        b = 2", 2),
        ("for i in xrange(3): pass", 2),
        ("from six.moves import xrange\nxrange(3)", 3),
        ("try:\n    xrange\nexcept NameError:\n    xrange = range\nxrange(3)", 3),
        ("import cPickle", 2),
        ("import sys\nif sys.version_info[0] == 2:\n    import cPickle", 3),
        ("d.iteritems()", 2),
        ("import six\nsix.iteritems(d)", 3),
        ("len(zip(a, b))", 2),
        ("batches = len(x) / size\nfor i in range(batches): pass", 2),
        ("x[: n / 2 + 1]", 2),
        ("range(int(n / 2))", 3),
        ("from __future__ import division\nx[: n / 2]", 3),
        ("xrange(3); f'{x}'", 3),
        ("#!/usr/bin/env python2.7\nx = a / b", 2),
        ("#!/usr/bin/python3\ndef unused(): xrange(3)", 3),
    ],
)
def test_code(tmp_path, code, python):
    (tmp_path / "main.py").write_text(code + "\n")
    assert python_of(tmp_path) == python


@pytest.mark.parametrize(
    ("readme", "code", "python"),
    [
        ("- Python 2.7", "a / b", 2),
        ("Tested under Python2.", "import six", 3),
        ("- Python 2.7 or 3.5", "a / b", 3),
        ("- Python 2.7 or Python 3.3+", "xrange(3)", 2),
        ("Needs Python 3. Python 2 is not supported.", "xrange(3)", 3),
        ("Some Python 2 programs are slow.", "a / b", 3),
    ],
)
def test_readme(tmp_path, readme, code, python):
    lay_out(tmp_path, {"main.py": code, "README.md": readme})
    assert python_of(tmp_path) == python


@pytest.mark.parametrize("arguments", [["checks.test_net.Case.test_a"], ["-q", "checks/test_net.py::a"], ["discover"]])
def test_a_test_runner_is_judged_by_the_tests_that_it_runs(tmp_path, monkeypatch, arguments):
    lay_out(tmp_path, {"README": "A model.", "net.py": "print 'a'", "checks/test_net.py": "import net"})
    monkeypatch.chdir(tmp_path)
    program = programs.of_module("unittest", arguments)
    assert python_choice.choose(program.sources, program.project, program.import_clues).python == 2


def test_an_implicit_relative_import(tmp_path):
    lay_out(tmp_path, {"main.py": "import nets", "nets/__init__.py": "import own_layers", "nets/own_layers.py": ""})
    assert python_of(tmp_path) == 2


@pytest.mark.parametrize(("date", "python"), [("2016-05-01", 2), ("2025-01-01", 3)])
def test_other_scripts_settle_a_division_only_in_an_old_checkout(tmp_path, date, python):
    lay_out(tmp_path, {"main.py": "x = a / b", "plot.py": "print 'a'"})
    commit(tmp_path, date)
    assert python_of(tmp_path) == python


@pytest.mark.parametrize("source", [b"\xef\xbb\xbfxrange(3)\r\n", b"# coding: latin-1\r\nprint '\xe9'\r\n"])
def test_source_reads_as_python_reads_it(tmp_path, source):
    (tmp_path / "main.py").write_bytes(source)
    assert python_of(tmp_path) == 2
