"""The checkpoints in data/ were written by TensorFlow 1.15, and v1.ckpt by 0.12."""

import hashlib
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from stillflow.formats import checkpoints, messages
from stillflow.formats.checkpoints import CheckpointReader, write_checkpoint
from stillflow.graph import dtypes, errors

DATA = Path(__file__).parent / "data"
TYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 bool complex64 complex128".split()  # noqa: SIM905
PLAIN = {
    **{f"types/{name}": np.arange(6).reshape(2, 3).astype(name) for name in TYPES},
    "step": np.array(7, np.int64),
    "empty": np.zeros((0, 3), np.float32),
    "words": np.array([[b"a", b""], [b"\xff\0", b"x" * 200]], object),
}
COLUMNS = [("m", np.int32([[0], [3]]), "2 3 -:0,1"), ("m", np.int32([[1, 2], [4, 5]]), "2 3 -:1,2")]
MANY_BLOCKS_SHA256 = "5cbc500c0f77742ec9c11b19889223105740aa8b2fa06c5b4635526a1afefec6"


def test_reads_every_type():
    reader = CheckpointReader(DATA / "plain")
    assert reader.names() == sorted(PLAIN)
    for name, want in PLAIN.items():
        np.testing.assert_array_equal(reader.read(name), want, strict=True)
        assert reader.shape(name) == want.shape and reader.read(name).flags.writeable
    assert reader.dtype("words") is dtypes.string


def test_reads_slices_across_shards():
    reader, table = CheckpointReader(DATA / "parts"), np.arange(400, dtype=np.float32).reshape(200, 2)
    assert reader.names() == ["other", "table"]
    np.testing.assert_array_equal(reader.read("table"), table, strict=True)
    np.testing.assert_array_equal(reader.read("table", "200 2 60,20:1,1"), table[60:80, 1:], strict=True)
    assert CheckpointReader(DATA / "plain").read("words", "2 2 -:0,1").tolist() == [[b"a"], [b"\xff\0"]]


@pytest.mark.parametrize(("name", "tensors"), [("plain", sorted(PLAIN.items())), ("columns", COLUMNS)])
def test_writes_tensorflows_bytes(tmp_path, name, tensors):
    write_checkpoint(tmp_path / "new" / name, tensors)
    written = {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()}
    assert written == {path.name: path.read_bytes() for path in DATA.glob(f"{name}.*")}


def test_an_index_of_several_blocks_is_tensorflows(tmp_path):
    names = [f"layer_{number:05}/{'w' * 40}" for number in range(9000)]
    write_checkpoint(tmp_path / "many", ((name, np.float32(1)) for name in names))
    assert hashlib.sha256((tmp_path / "many.index").read_bytes()).hexdigest() == MANY_BLOCKS_SHA256
    assert CheckpointReader(tmp_path / "many").names() == names


def test_saving_and_reading_make_no_extra_copy(tmp_path):
    big = np.ones(2**21, np.float32)
    tracemalloc.start()
    try:
        write_checkpoint(tmp_path / "model", [("big", big)])
        saving = tracemalloc.get_traced_memory()[1]
        CheckpointReader(tmp_path / "model").read("big")
        reading = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert saving < 0.2 * big.nbytes and reading < 1.2 * big.nbytes


@pytest.mark.parametrize(
    ("tensors", "phrase"),
    [
        ([("a", 1), ("a", 2)], "duplicate"),
        ([COLUMNS[0], COLUMNS[0]], "duplicate"),
        ([("m", 1), COLUMNS[0]], "does not agree"),
        ([("", 1)], "needs a name"),
        ([("a", [1, 2], "4 0,3")], "has shape"),
        ([("a", [1, 2], "4 3,2")], "does not fit"),
        ([("a", [1, 2], "rows")], "Expected a shape and a slice"),
    ],
)
def test_bad_tensors_write_nothing(tmp_path, tensors, phrase):
    with pytest.raises(errors.InvalidArgumentError, match=phrase):
        write_checkpoint(tmp_path / "model", tensors)
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("specs", [["4 0,2"], ["4 0,2", "4 1,2"]])
def test_slices_with_a_gap_are_not_read(tmp_path, specs):
    write_checkpoint(tmp_path / "model", [("a", [1, 2], spec) for spec in specs])
    with pytest.raises(errors.InvalidArgumentError, match="do not cover"):
        CheckpointReader(tmp_path / "model").read("a")


def test_what_is_not_there():
    with pytest.raises(errors.NotFoundError, match="Failed to find any matching files"):
        CheckpointReader(DATA / "nothing")
    with pytest.raises(errors.NotFoundError, match="Key nothing not found in checkpoint"):
        CheckpointReader(DATA / "plain").read("nothing")
    with pytest.raises(errors.InvalidArgumentError, match="does not match the shape stored"):
        CheckpointReader(DATA / "parts").read("table", "100 2 -:-")
    assert checkpoints.checkpoint_exists(DATA / "v1.ckpt") and not checkpoints.checkpoint_exists(DATA / "frozen.pb")


def test_removing_leaves_the_neighbours(tmp_path):
    for name in ["modèle [1]", "modèle [1]0"]:
        write_checkpoint(tmp_path / name, [("a", 1)])
    checkpoints.remove_checkpoint(tmp_path / "modèle [1]")
    checkpoints.remove_checkpoint(tmp_path / "no folder" / "model")
    assert sorted(os.listdir(tmp_path)) == ["modèle [1]0.data-00000-of-00001", "modèle [1]0.index"]


def test_state_file(tmp_path):
    path = tmp_path / "checkpoint"
    assert checkpoints.read_state(path) is None
    state = messages.CheckpointState(model_checkpoint_path="é", all_model_checkpoint_paths=["a", "é"])
    checkpoints.write_state(path, state)
    text = path.read_text()
    assert text.startswith('model_checkpoint_path: "\\303\\251"\nall_model_checkpoint_paths: "a"\n')
    assert checkpoints.read_state(path) == state
    path.write_bytes(text.replace("\n", "\r\n").replace("\\303\\251", "é").encode("utf-8-sig"))
    assert checkpoints.read_state(path) == state
    path.write_text("<html>")
    with pytest.raises(errors.DataLossError, match="not a checkpoint state file"):
        checkpoints.read_state(path)
