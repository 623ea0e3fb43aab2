import json
import shlex
import sys

import pytest

from stillflow.cli.main import main
from tests.compat.detection.projects import TF, lay_out


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    def run(files, *arguments):
        lay_out(tmp_path, files)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["stillflow", "check", *(arguments or ["--json", "."])])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err if arguments else json.loads(printed.out)

    return run


def test_a_clean_folder(check, tmp_path):
    status, report = check({"train.py": TF + "open('ran', 'w')\nprint tf.mul(1, 2)\n"})
    assert (status, report["release"], report["python"]) == (0, "0.12", 2)
    assert report["release_evidence"] == [{"what": "tf.mul", "file": "train.py", "line": 3}]
    assert (report["install"], report["command"]) == (None, "stillflow run train.py")
    assert [path.name for path in tmp_path.iterdir()] == ["train.py"]


def test_missing_names_and_broken_files_are_reported_together(check):
    files = {
        "train.py": TF + "tf.nn.relu\ntf.nn.no_such_op\ntry:\n    tf.fallback\nexcept AttributeError:\n    pass",
        "broken.py": "x = 1\ndef (",
        "broken.ipynb": "{",
        "venv/pyvenv.cfg": "",
        "venv/other.py": TF + "tf.theirs",
    }
    status, report = check(files)
    assert status == 1
    assert report["missing"] == [{"name": "tf.nn.no_such_op", "file": "train.py", "line": 3}]
    assert [entry["file"] for entry in report["unread"]] == ["broken.ipynb", "broken.py"]
    status, text = check({}, ".")
    assert "tf.nn.no_such_op  train.py:3" in text
    assert "broken.py: line 2" in text


def test_a_name_that_is_out_of_scope_comes_with_the_reason(check):
    assert "TF Lite is out of scope" in check({"convert.py": TF + "tf.lite.Interpreter"}, ".")[1]


def test_requirements_in_utf_16_are_named(check, tmp_path):
    (tmp_path / "requirements.txt").write_text("tensorflow==1.4", encoding="utf-16")
    assert "UTF-16" in check({"train.py": TF})[1]["unread"][0]["problem"]


def test_the_install_line(check):
    files = {
        "train.py": TF + "import cv2, gym, keras, cPickle, os, numpy, helper, odd_name, stranger",
        "helper.py": "from sklearn import svm",
        "requirements.txt": "tensorflow-gpu==1.0.0\nKeras==1.2.0\nOdd-Name==0.1\nfunctools32\nscikit-learn==0.17",
    }
    report = check(files)[1]
    assert report["install"] == "pip install gym==0.23.1 keras==1.2.2 odd-name opencv-python pygame scikit-learn"
    assert report["unknown_imports"] == ["stranger"]


@pytest.mark.parametrize(("pin", "wanted"), [("==1.11", "==1.11"), ("<2.0", "==1.11"), ("<2.4", ""), (">=1.9", "")])
def test_the_install_line_keeps_networkx_1_where_it_is_required(check, pin, wanted):
    files = {"train.py": TF + "import networkx, moviepy.editor, tensorboard", "requirements.txt": f"networkx{pin}"}
    assert check(files)[1]["install"] == f"pip install moviepy==1.0.3 networkx{wanted} tensorboard==1.15.0"


def test_the_command_carries_what_only_the_folder_shows(check):
    files = {
        "README": "A model.",
        "net/train.py": TF + "import net.data",
        "net/data.py": "",
        "a.py": TF + "print tf.mul",
    }
    assert check(files)[1]["command"] == "PYTHONPATH=. stillflow run --tf 0.12 --python 2 net/train.py"


def test_a_file_left_behind_by_a_port_does_not_decide(check):
    files = {"train.py": TF + "tf.layers.dense", "old.py": TF + "tf.mul; tf.pack", "tool.py": "print 1"}
    report = check(files)[1]
    assert (report["release"], report["python"]) == ("1.15", 3)
    assert {clue["file"] for clue in report["release_counterevidence"]} == {"old.py"}
    assert {clue["file"] for clue in report["python_counterevidence"]} == {"tool.py"}


def test_an_odd_file_name_stays_one_word(check):
    assert shlex.split(check({"-a b;$c.py": TF})[1]["command"]) == ["stillflow", "run", "./-a b;$c.py"]


def test_tensorflow_2(check):
    status, report = check({"train.py": TF + "tf.function; tf.optimizers.Adam"})
    assert (status, report["release"], report["command"]) == (1, "2", None)


@pytest.mark.parametrize(("path", "message"), [("absent", "does not exist"), (".", "no Python file")])
def test_nothing_to_check(check, path, message):
    status, text = check({}, path)
    assert status == 2
    assert message in text
