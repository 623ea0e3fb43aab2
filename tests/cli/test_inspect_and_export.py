import json
import shutil
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

from stillflow.cli.main import main
from stillflow.formats.checkpoints import CheckpointReader, write_checkpoint

DATA = Path(__file__).parents[1] / "formats" / "data"


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["stillflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            sys.exit(main())
        out, err = capsys.readouterr()
        assert (exited.value.code or 0) == status, err
        return json.loads(out) if "--json" in arguments else out + err

    return run


def test_a_checkpoint_by_any_of_its_names(command, tmp_path):
    write_checkpoint(tmp_path / "m", [("a/b", np.ones([2, 3], np.int8))])
    for path in "", "m", "m.index", "m.data-00000-of-00001":
        report = command("inspect", tmp_path / path, "--json")
        assert report["variables"] == [{"name": "a/b", "dtype": "int8", "shape": [2, 3]}]
    assert "a/b   int8   [2, 3]" in command("inspect", tmp_path)
    assert command("inspect", DATA / "v1.ckpt", "--json")["version"] == 1
    (tmp_path / "m.data-00000-of-00001").write_bytes(bytes(6))
    assert "Checksum" in command("inspect", tmp_path, "--json", status=1)["problem"]
    write_checkpoint(tmp_path / "n", [])
    assert "2 to choose from" in command("inspect", tmp_path, status=2)


@pytest.mark.parametrize("name", ["frozen.pb", "frozen.pbtxt"])
def test_a_graph(command, name):
    report = command("inspect", DATA / name, "--json")
    assert report["inputs"] == [{"name": "images", "op": "Placeholder", "dtype": "float32", "shape": [None, 4, 4, 1]}]
    assert report["outputs"] == [{"name": "scores", "op": "Softmax", "dtype": "float32", "shape": [None, 3]}]
    assert report["missing_ops"] == []


def test_ops_that_we_lack(command, tmp_path):
    (tmp_path / "g").write_text((DATA / "frozen.pbtxt").read_text().replace('op: "Relu"', 'op: "RoiPool"'))
    assert command("inspect", tmp_path / "g", "--json")["missing_ops"] == [{"op": "RoiPool", "nodes": 1}]


def test_a_saved_model_and_a_meta_graph(command, tmp_path):
    x, session = tf.placeholder(tf.float32, [None], "x"), tf.Session()
    y = tf.multiply(x, tf.Variable([2.0], name="scale"), name="y")
    session.run(tf.global_variables_initializer())
    tf.saved_model.simple_save(session, str(tmp_path / "model"), {"in": x}, {"out": y})
    (meta,) = command("inspect", tmp_path / "model", "--json")["meta_graphs"]
    assert meta["tags"] == ["serve"]
    assert meta["signatures"][0]["outputs"] == [{"key": "out", "tensor": "y:0", "dtype": "float32", "shape": [None]}]
    assert "serving_default" in command("inspect", tmp_path / "model" / "saved_model.pb")
    tf.train.export_meta_graph(tmp_path / "graph")
    report = command("inspect", tmp_path / "graph", "--json")
    assert [[row["name"] for row in report[key]] for key in ("inputs", "outputs", "variables")] == [
        ["x"],
        ["y"],
        ["scale"],
    ]
    command("export", tmp_path / "model", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["scale"] == [2]


def test_records_and_an_event_file_that_a_crash_cut(command, tmp_path):
    report = command("inspect", DATA / "examples.tfrecord", "--json")
    assert report["records"] == 4
    assert {"name": "point", "type": "float32", "shortest": 2, "longest": 2} in report["features"]
    (tmp_path / "events.out.tfevents.1").write_bytes((DATA / "events.out.tfevents.0.example").read_bytes()[:-9])
    report = command("inspect", tmp_path, "--json", status=1)
    assert "truncated" in report["problem"]
    assert [(row["type"], row["last_step"]) for row in report["summaries"]] == [
        (kind, 10) for kind in ("scalar", "histogram", "image")
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"version https://git-lfs.github.com", "git lfs pull"), (b"\xff" * 9, "not a GraphDef")]
)
def test_a_file_of_no_known_kind(command, tmp_path, content, message):
    (tmp_path / "model.pb").write_bytes(content)
    assert message in command("inspect", tmp_path / "model.pb", status=2)


def test_names_reach_neither_the_terminal_nor_a_path_unescaped(command, tmp_path):
    write_checkpoint(tmp_path / "m", [(name, np.ones(1)) for name in ("\x1b[2J", "../up", "/root", "__metadata__")])
    assert "\x1b" not in command("inspect", tmp_path / "m") + command("export", tmp_path / "m", tmp_path / "out.npz")
    assert sorted(np.load(tmp_path / "out.npz")) == ["%1B%5B2J", "%2Froot", "%5F%5Fmetadata%5F%5F", "..%2Fup"]


@pytest.mark.parametrize("source", ["plain", "parts", "v1_types.ckpt"])
@pytest.mark.parametrize(("suffix", "load"), [(".npz", np.load), (".safetensors", safetensors.numpy.load_file)])
def test_export_gives_each_tensor_or_says_why_not(command, tmp_path, source, suffix, load):
    said = command("export", DATA / source, output := tmp_path / f"out{suffix}")
    reader, exported = CheckpointReader(DATA / source), load(output)
    assert len(exported) > len(reader.names()) / 2
    for name in reader.names():
        if name in exported:
            assert exported[name].tolist() == reader.read(name).tolist()
        else:
            assert repr(name) in said


def test_export_options(command, tmp_path):
    write_checkpoint(tmp_path / "m", [("w", np.ones(2, ml_dtypes.bfloat16)), ("w/Adam", np.ones(2))])
    shutil.copy(__file__, output := tmp_path / "out.npz")
    assert "--force" in command("export", tmp_path / "m", output, status=2)
    assert "matching files" in command("export", tmp_path / "absent", output, "--force", status=2)
    assert output.read_text() == Path(__file__).read_text()
    assert "widened" in command("export", tmp_path / "m", output, "--force", "--exclude", "/Adam")
    assert {name: value.tolist() for name, value in np.load(output).items()} == {"w": [1, 1]}
    assert "must end in" in command("export", tmp_path / "m", tmp_path / "out.pt", status=2)
