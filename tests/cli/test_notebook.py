import json

import pytest

from stillflow.compat import notebooks
from tests.programs import output, python, stillflow, write


def notebook(folder, *cells, kernel="python3"):
    content = {
        "metadata": {"kernelspec": {"name": kernel}},
        "cells": [{"cell_type": "markdown", "source": "# Title"}]
        + [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells],
    }
    return write(folder / "book.ipynb", json.dumps(content))


def test_cells_run_in_order_beside_the_notebook(tmp_path):
    write(tmp_path / "helper.py", "SIZE = 7")
    path = notebook(
        tmp_path,
        "%matplotlib inline\n!pip install tensorflow==0.12\nimport tensorflow as tf, numpy as np, helper\ntf.mul?",
        "%%time\n%env RATE=2\n!echo shell\nproduct = tf.mul(np.float(helper.SIZE), 2)",
        "import os\nprint(tf.Session().run(product), tf.__version__, os.environ['RATE'], os.path.exists('helper.py'))",
    )
    result = stillflow("run", path)
    assert output(result).split() == ["shell", "14.0", "0.12.1", "2", "True"]
    assert "cell 1: skipped `!pip install tensorflow==0.12`" in result.stderr


def test_a_python_2_kernel_and_its_future_imports(tmp_path):
    cells = ["print(7 / 2)", "x = 1\nfrom __future__ import division", "print(7 / 2)\nraise KeyError"]
    result = stillflow("run", notebook(tmp_path, *cells, kernel="python2"))
    assert (result.returncode, result.stdout.split()) == (1, ["3", "3.5"])
    assert '[cell 3]", line 2, in <module>\n    raise KeyError' in result.stderr


@pytest.mark.parametrize("line", ["%run other.py", "%%bash\nls", "files = !ls", "!echo {name}"])
def test_what_needs_ipython_is_refused_before_anything_runs(tmp_path, line):
    result = stillflow("run", notebook(tmp_path, "print('ran')", line))
    assert (result.returncode, result.stdout) == (2, "")
    assert f"cell 2: `{line.splitlines()[0]}` needs IPython" in result.stderr


def test_pythons_own_percent_is_left_alone(tmp_path):
    code = 'text = """\n%time\n!ls\n"""\nrest = (7\n  %size)\n'
    assert notebooks.read(notebook(tmp_path, code)).cells[0].code.strip() == code.strip()


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "damaged"), ("[]", "list of cells"), ('{"metadata": {"language_info": {"name": "R"}}}', "in R")],
)
def test_a_bad_notebook_is_explained(tmp_path, content, message):
    result = stillflow("run", write(tmp_path / "book.ipynb", content))
    assert result.returncode == 2
    assert message in result.stderr


def test_install_in_ipython(tmp_path):
    pytest.importorskip("IPython")
    source = """
        from IPython import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell("import stillflow; stillflow.install(tf='0.12'); stillflow.install()").raise_error()
        shell.run_cell("import numpy as np, tensorflow as tf; print(tf.__version__, np.float(1))").raise_error()
        shell.run_cell("np.int(6.5) + 1").raise_error()
    """
    result = python(write(tmp_path / "host.py", source), cwd=tmp_path, IPYTHONDIR=str(tmp_path))
    version, number, _prompt, last_value = output(result).split()
    assert (version, number, last_value) == ("0.12.1", "1.0", "7")
