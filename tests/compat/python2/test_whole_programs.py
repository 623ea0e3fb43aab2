from tests.programs import output, stillflow, write


def run(folder, source, **variables):
    write(folder / "program.py", source)
    return stillflow("run", "--python", "2", "program.py", cwd=folder, **variables)


def test_imports(tmp_path):
    write(tmp_path / "package/__init__.py", "from models import *\nimport inner.leaf\nimport absolute")
    write(tmp_path / "package/models.py", "import utils, json\nfrom utils import place\nparsed = json.loads('1')")
    write(tmp_path / "package/utils.py", "place = 'sibling'")
    write(tmp_path / "package/absolute.py", "from __future__ import absolute_import\nfrom utils import place")
    write(tmp_path / "package/json/data.txt", "A folder that is no package.")
    write(tmp_path / "package/inner/__init__.py", "")
    write(tmp_path / "package/inner/leaf.py", "half = 3 / 2")
    write(tmp_path / "utils.py", "place = 'top'")
    write(tmp_path / "commands.py", "own = True")
    write(tmp_path / "modern.py", "half: float = 3 / 2\nlazy = type(zip()).__name__")
    source = """
        import commands, modern, package
        print package.place, package.absolute.place, package.parsed, package.inner.leaf.half, commands.own
        print modern.half, modern.lazy
    """
    assert output(run(tmp_path, source)) == "sibling top 1 1 True\n1.5 zip"


def test_other_code_keeps_the_real_standard_library(tmp_path):
    write(tmp_path / "modern.py", "import math, sys\nseen: tuple = math.floor(1.5), hasattr(sys, 'maxint')")
    assert output(run(tmp_path, "import math, sys, modern\nprint math.floor(1.5), modern.seen")) == "1.0 (1, False)"


def test_tensors_and_fetched_strings(tmp_path):
    source = """
        import numpy as np, tensorflow as tf
        x = tf.constant([7, 9])
        x /= 2
        fetches = [tf.constant("a b"), tf.constant(["c"]), x, np.int32([8, 8]) / x]
        word, words, halves, inverse = tf.Session().run(fetches)
        print word.split(" "), {"c": 1}[words[0]], halves.tolist(), inverse.tolist(), x.get_shape()[0] / 2
    """
    assert output(run(tmp_path, source)) == "['a', 'b'] 1 [3, 4] [2, 2] 1"


def test_no_cache_folder_is_needed(tmp_path):
    home = str(write(tmp_path / "not a folder", "") / "home")
    assert output(run(tmp_path, "print `1`", HOME=home, XDG_CACHE_HOME=home, STILLFLOW_CACHE=home)) == "1"


def test_a_traceback_shows_the_original_line(tmp_path):
    result = run(tmp_path, "x = 1\nprint 'x is', x.missing\n")
    assert "line 2, in <module>\n    print 'x is', x.missing\nAttributeError" in result.stderr
