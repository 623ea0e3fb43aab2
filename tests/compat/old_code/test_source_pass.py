"""Code that uses nothing old must behave as it does in plain Python."""

import ast
import textwrap

import pytest

from stillflow.compat.old_code import compiler, helpers

PROGRAMS = {
    "order of evaluation": """
        result = []
        def note(value):
            result.append(repr(value))
            return value
        note(np.zeros(2))[note(0)] = note(1) + note(2) * note(3)
        total = 1
        total += note(2)
    """,
    "locals": """
        def layer(a, b):
            c = a[b] * int(b) + 1
            return locals()
        result = layer([1, 2], 1)
    """,
    "scopes": """
        class Options:
            size = 2
            sizes = [n * 2 for n in range(size + 1)]
            def float(self, x: np.ndarray[int] = size * 2) -> list[int]:
                return x
        result = Options.sizes, Options().float(), Options.float.__annotations__
    """,
    "patterns": """
        match np.pi:
            case np.pi | -1 + 2j:
                result = 1
    """,
    "shadowed built-ins": """
        def open(name, mode):
            return mode
        type = int = str
        result = open("a", "rU"), int(1) + type(2)
    """,
    "exec in a function": """
        def run(x):
            return eval("x + 1"), eval("x", {"__builtins__": {}, "x": 5}), exec("x")
        result = run(1)
    """,
    "in place": """
        a = b = [1]
        a += [2]
        grid = np.zeros((2, 2))
        row = grid[len(a) - 2]
        row += 1
        del a[row.argmax()]
        result = b, grid.tolist()
    """,
    "a context manager passes StopIteration on": """
        import contextlib
        @contextlib.contextmanager
        def scope():
            yield
        result = "swallowed"
        try:
            with scope():
                next(iter([]))
        except StopIteration:
            result = "raised"
    """,
    "patched modules": """
        import random
        from unittest import mock
        with mock.patch("random.sample", lambda *_: "patched"):
            result = random.sample([1], 1)
        result = result, random.sample([1], 1)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_meaning_is_kept(name):
    helpers.install()
    source = "import numpy as np\n" + textwrap.dedent(PROGRAMS[name])
    plain, rewritten = {}, {}
    exec(source, plain)
    exec(compiler.compile_tree(ast.parse(source), "program.py"), rewritten)
    assert rewritten["result"] == plain["result"]


def test_stop_iteration_ends_a_generator_as_before_python_3_7():
    helpers.install()
    source = """
        def pairs(items):
            while True:
                yield next(items), next(items)
        letters = iter("ab")
        result = list(pairs(iter(range(5)))), list(next(letters) for _ in range(9))
    """
    namespace = {}
    exec(compiler.compile_tree(ast.parse(textwrap.dedent(source)), "program.py"), namespace)
    assert namespace["result"] == ([(0, 1), (2, 3)], ["a", "b"])


def test_arithmetic_on_known_python_numbers_calls_no_helper():
    source = "import numpy\ndef count(items):\n  n = 0\n  for i in range(9):\n    n += i * 2\n  return items[n - 1]"
    namespace = {}
    exec(compiler.compile_tree(ast.parse(source), "program.py"), namespace)
    assert namespace["count"].__code__.co_names == ("range",)
