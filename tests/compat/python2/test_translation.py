import ast
import codecs
import traceback

import pytest

from stillflow.compat import python2


def run(source):
    namespace = {"__builtins__": __builtins__ | python2.extra_builtins()}
    exec(compile(python2.translate(source, "old.py"), "old.py", "exec"), namespace)
    return namespace


@pytest.mark.parametrize(
    "source",
    [
        codecs.BOM_UTF8 + "word = u'é'; half = 3L / 2\n".encode(),
        codecs.BOM_UTF8 + "word = u'é'; half = 3 / 2".encode(),
        "if 1:\r\n\tword = u'é'\r\n        half = 3L / \\\r\n 2\r\n".encode(),
        "word = u'é'\rhalf = 3L / 2\r".encode(),
        "#!/bin/python\n# coding: latin-1\nword = u'é'\nhalf = 3 / 2  # é".encode("latin-1"),
        "# coding: gbk\nword = 'é'.decode('gbk')\n\x0c\nif 1:\n  half = 3L / 2\n  ".encode("gbk"),
    ],
)
def test_files_as_people_save_them(source):
    namespace = run(source)
    assert (namespace["word"], namespace["half"]) == ("é", 1)


@pytest.mark.parametrize("source", [b"", b"# Only a comment", b'"""Only a docstring."""'])
def test_files_with_no_code(source):
    assert set(run(source)) <= {"__builtins__", "__doc__"}


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        (b"print 1\nx = = 2\n", 2, "invalid syntax"),
        (b"print 1\nx = (\n", 2, "invalid syntax|EOF"),
        (b"print 1\nx = '''\n", 2, "EOF"),
        (b"if 1:\n    print 1\n  print 2\n", 3, "unindent"),
        (b"print 1\nx = 089\n", 2, "invalid"),
        (b"print 1\nx = '\\xZZ'\n", 2, "escape"),
        (b"x = 1\ny = 2\nz = '\xe9'\n", 3, "cannot decode"),
        (b"# coding: nonsense\n", 1, "nonsense"),
    ],
)
def test_errors_name_the_file_and_line(source, line, message):
    with pytest.raises(SyntaxError, match=message) as caught:
        python2.translate(source, "old.py")
    assert (caught.value.filename, caught.value.lineno) == ("old.py", line)


@pytest.mark.parametrize(
    "source",
    [
        "f'{x}'",
        "print(f'{x}')",
        "print(1, end='')",
        "x: int = 1",
        "def f(*, a): pass",
        "def f(a: int): pass",
        "def f():\n yield\n return 1",
        "def f():\n nonlocal x",
        "async def f(): pass",
        "class A(metaclass=B): pass",
        "a, *b = c",
        "a @ b",
        "raise A from b",
    ],
)
def test_python_3_syntax_is_refused(source):
    with pytest.raises(SyntaxError):
        python2.translate(source.encode(), "new.py")


def test_lines_are_kept():
    source = b"""print '''a
b''' 'c' \\
    'd', `(1,
    2)`
def f((a,  # a comment
       b)):
    try: pass
    except KeyError, (c,
                      d): pass
    print a,\\
          a / b
f((1, 0))
"""
    with pytest.raises(ZeroDivisionError) as caught:
        run(source)
    assert [frame.lineno for frame in traceback.extract_tb(caught.tb) if frame.filename == "old.py"] == [12, 11]


def test_parse_leaves_calls_as_they_are_written():
    assert ast.unparse(python2.parse(b"y = tf.split(0, 2L, x / 2)", "old.py")) == "y = tf.split(0, 2, x / 2)"


def test_long_chains_translate():
    branches = "".join(f"elif x == {number}: y = {number}L\n" for number in range(1, 150))
    namespace = run(f"x = 149\nif x == 0: pass\n{branches}z = {' + '.join(['x'] * 200)}".encode())
    assert (namespace["y"], namespace["z"]) == (149, 149 * 200)


def test_nesting_past_the_limit_names_the_file():
    with pytest.raises(RecursionError, match="old.py: .* nests too deeply"):
        python2.translate(b"x = " + b" + ".join([b"y"] * 2000), "old.py")
