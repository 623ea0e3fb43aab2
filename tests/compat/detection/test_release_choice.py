import pytest

from stillflow.compat.detection import programs
from stillflow.formats import messages
from tests.compat.detection.projects import TF, commit, git, lay_out, release_of

ANY = "0.5 to 1.15"


@pytest.mark.parametrize(
    ("code", "release", "plausible"),
    [
        ("tf.Session()", "1.15", ANY),
        ("# tensorflow: 0.12\n'tf.mul'  # tf.pack", "1.15", ANY),
        ("tf.mul(a, b)", "0.12", "0.5 to 0.12"),
        ("tf.mul(a, b); tf.global_variables_initializer()", "0.12", "0.12"),
        ("tf.initialize_all_variables()", "0.12", ANY),
        ("tf.initialize_all_variables(); tf.layers.dense", "1.15", "1.0 to 1.15"),
        ("tf.image.per_image_whitening(x); tf.while_loop", "0.11", "0.8 to 0.11"),
        ("from tensorflow.models.rnn import rnn_cell", "0.8", "0.5 to 0.8"),
        ("from tensorflow.python.ops import seq2seq", "0.12", "0.5 to 0.12"),
        ("nn = tf.nn\nnn.seq2seq.sequence_loss", "0.12", "0.5 to 0.12"),
        ("from tensorflow import concat as join\njoin(1, [a, b])", "0.12", "0.5 to 0.12"),
        ("tf.concat([a, b], -1)", "1.15", "1.0 to 1.15"),
        ("tf.split(1, n, x)", "0.12", "0.5 to 0.12"),
        ("tf.split(x, 2, 1)", "1.15", "1.0 to 1.15"),
        ("tf.reverse(x, [False, True])", "0.12", "0.5 to 0.12"),
        ("tf.nn.softmax_cross_entropy_with_logits(a, b)", "0.12", "0.5 to 0.12"),
        ("tf.contrib.seq2seq.prepare_attention", "1.0", "1.0"),
        ("tf.contrib.rnn.MultiRNNCell([cell] * 2)", "1.0", "1.0 to 1.15"),
        ("tf.nn.rnn_cell.MultiRNNCell([cell] * 2); tf.layers.dense", "1.15", "1.2 to 1.15"),
        ("tf.layers.dense; FLAGS._parse_flags()", "1.4", "1.0 to 1.4"),
        ("tf.contrib.layers.xavier_initializer(); tf.pack", "0.12", "0.7 to 0.12"),
        ("try:\n    f = tf.pack\nexcept AttributeError:\n    f = tf.stack", "1.15", ANY),
        ("try:\n    tf.pack(x)\nexcept KeyboardInterrupt:\n    pass", "0.12", "0.5 to 0.12"),
        ("f = tf.mul if hasattr(tf, 'mul') else tf.multiply", "1.15", ANY),
        ("def f():\n    if tf.__version__ > '1':\n        return 1\n    return tf.concat(1, x)", "1.15", ANY),
        ("tf.pack = tf.stack\ntf.pack(x)", "1.15", ANY),
        ("import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior(); tf.function", "1.15", "1.13 to 1.15"),
        ("tf.enable_eager_execution(); tf.GradientTape()", "1.15", "1.8 to 1.15"),
        ("tf.keras.Model; tf.GradientTape()", "2.0", "2"),
        ("tf.random.set_seed(1); tf.constant(1)", "2.0", "2"),
        ("print 'old'\ntf.scalar_summary('a', x / 2)", "0.12", "0.5 to 0.12"),
    ],
)
def test_code(tmp_path, code, release, plausible):
    lay_out(tmp_path, {"main.py": TF + code})
    assert release_of(tmp_path) == (release, plausible)


@pytest.mark.parametrize(
    ("version", "code", "release", "plausible"),
    [
        ("1.0.8", "", "0.12", "0.5 to 0.12"),
        ("1.2.2", "", "0.12", "0.11 to 0.12"),
        ("1.2.2", TF + "tf.layers.dense", "1.15", "1.0 to 1.15"),
        ("2.2.4", "", "1.15", "1.0 to 1.15"),
    ],
)
def test_the_installed_keras(tmp_path, monkeypatch, version, code, release, plausible):
    metadata = {f"site/Keras-{version}.dist-info/METADATA": f"Name: Keras\nVersion: {version}"}
    lay_out(tmp_path, {"main.py": f"from keras import layers\n{code}", **metadata})
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert release_of(tmp_path) == (release, plausible)


@pytest.mark.parametrize(
    ("name", "text", "release", "plausible"),
    [
        ("requirements.txt", "numpy\r\ntensorflow-gpu==1.4.1  # tensorflow==0.9\r\n", "1.4", "1.4"),
        ("requirements.txt", "\ufefftensorflow>=1.2, <1.5", "1.4", "1.2 to 1.4"),
        ("requirements.txt", "tensorflow~=1.3.0", "1.3", "1.3"),
        ("requirements.txt", "tensorflow>=0.11", "0.12", "0.11 to 1.15"),
        ("requirements.txt", "tensorflow==2.5.3", "1.15", ANY),
        ("requirements.txt", "tensorflow-probability==0.7\ntensorflow-tensorboard==0.1.8", "1.15", ANY),
        ("setup.py", "setup(install_requires=['tensorflow==0.10.0rc0'])", "0.10", "0.10"),
        ("environment.yml", "dependencies:\n  - tensorflow=1.1.0=py36_0", "1.1", "1.1"),
        ("Dockerfile", "FROM tensorflow/tensorflow:1.3.0-gpu", "1.3", "1.3"),
        ("README.md", "- [TensorFlow](https://example.invalid/r1.8/) r0.9", "0.9", "0.9"),
        ("README.md", "Tested on TensorFlow 0.12, 1.0 and r1.1.", "1.1", "0.12 to 1.1"),
        ("README.md", "Runs on TensorFlow 0.x and 1.x.", "1.15", ANY),
        ("README.md", "Needs TF 1.2 or later.", "1.15", "1.2 to 1.15"),
        ("README.rst", "Works with Tensorflow from version 1.4 to 1.9.", "1.9", "1.4 to 1.9"),
        ("README.md", "For TensorFlow 0.12, see the old branch. It does not work on TF 0.8.", "1.15", ANY),
    ],
)
def test_statements(tmp_path, name, text, release, plausible):
    lay_out(tmp_path, {"src/main.py": TF + "tf.Session(); tf.constant", name: text})
    assert release_of(tmp_path, "src/main.py") == (release, plausible)


@pytest.mark.parametrize(("code", "release"), [("tf.pack", "1.15"), ("tf.pack; tf.mul", "0.12")])
def test_a_pin_outweighs_one_stray_name_but_not_two(tmp_path, code, release):
    lay_out(tmp_path, {"main.py": TF + code, "requirements.txt": "tensorflow==1.15.4"})
    assert release_of(tmp_path)[0] == release


def test_only_imported_modules_count(tmp_path):
    files = {"main.py": "from nets import small", "nets/__init__.py": "", "nets/small.py": "from . import ops"}
    lay_out(tmp_path, files | {"nets/ops.py": TF + "tf.mul", "nets/large.py": TF + "tf.layers; tf.data"})
    assert release_of(tmp_path)[0] == "0.12"


def test_a_long_chain_of_imports_is_cut_short(tmp_path):
    lay_out(tmp_path, {f"m{index}.py": f"import m{index + 1}" for index in range(programs.MOST_FILES + 5)})
    assert len(programs.of_path(str(tmp_path / "m0.py")).sources) == programs.MOST_FILES


def test_the_home_folder_is_no_project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    lay_out(tmp_path, {"work/main.py": TF, "README.md": "TensorFlow 0.9"})
    commit(tmp_path, "2016-07-01")
    assert release_of(tmp_path, "work/main.py") == ("1.15", ANY)


@pytest.mark.parametrize(("date", "release"), [("2016-05-01", "0.8"), ("2017-09-01", "1.3"), ("2025-01-01", "1.15")])
def test_the_date_is_that_of_the_code(tmp_path, date, release):
    lay_out(tmp_path, {"main.py": TF})
    commit(tmp_path, date)
    lay_out(tmp_path, {"README.md": "Archived.", "mine.py": TF})
    git(tmp_path, "add", "README.md")
    git(tmp_path, "commit", "-m", "Archive", date="2025-06-01")
    assert release_of(tmp_path)[0] == release
    assert release_of(tmp_path, "mine.py")[0] == "1.15"


def test_a_checkouts_configuration_runs_nothing(tmp_path):
    lay_out(tmp_path, {"main.py": TF})
    commit(tmp_path, "2016-05-01")
    for key in ("core.fsmonitor", "core.pager", "pager.rev-list", "diff.external", "gpg.program"):
        git(tmp_path, "config", key, f"touch {tmp_path / 'ran'}; false")
    assert release_of(tmp_path)[0] == "0.8"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("producers", "git_version", "release"),
    [([21], "v1.0.1", "1.1"), ([21], "v1.1.0-stillflow-0.1.0", "1.15"), ([17, 21], "", "1.15")],
)
def test_bundled_graphs(tmp_path, producers, git_version, release):
    lay_out(tmp_path, {"main.py": TF, "README.md": "A model.", "saved/junk.pb": "no graph"})
    for producer in producers:
        meta = messages.MetaGraphDef(
            graph_def={"versions": {"producer": producer}}, meta_info_def={"tensorflow_git_version": git_version}
        )
        (tmp_path / f"saved/{producer}.meta").write_bytes(meta.SerializeToString())
    assert release_of(tmp_path)[0] == release
