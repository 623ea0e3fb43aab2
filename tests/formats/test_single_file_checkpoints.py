"""V1 checkpoints. TensorFlow 0.12 wrote data/v1_types.ckpt from the values below."""

from pathlib import Path

import cramjam
import numpy as np
import pytest

from stillflow.formats import messages, table, varints
from stillflow.formats.checkpoints import CheckpointReader, checkpoint_exists, write_checkpoint, write_single_file
from stillflow.formats.checksums import checksum
from stillflow.graph.errors import DataLossError, InvalidArgumentError

SAMPLE = Path(__file__).with_name("data") / "v1_types.ckpt"
TYPES = ["float32", "float64", "int32", "int64", "uint8", "int8", "int16", "bool", "float16", "complex64"]
PARTS = np.arange(10, dtype=np.float32).reshape(5, 2)
VALUES = {name: np.arange(6).reshape(2, 3).astype(name) for name in TYPES} | {
    "text": np.array([b"a", b""], object),
    "scalar": np.array(3, np.float32),
    "empty": np.zeros((0, 2), np.float32),
}
SLICES = [("parts", PARTS[3:], "5 2 3,2:0,2"), ("parts", PARTS[:3], "5 2 0,3:0,2")]


def assert_holds_the_values(path):
    reader, wanted = CheckpointReader(path), VALUES | {"parts": PARTS}
    assert reader.names() == sorted(wanted)
    for name, value in wanted.items():
        np.testing.assert_array_equal(reader.read(name), value, strict=True)
    np.testing.assert_array_equal(reader.read("parts", "5 2 2,2:1,1"), PARTS[2:4, 1:])


def test_tensorflows_file_is_read():
    assert_holds_the_values(SAMPLE)


def test_we_write_the_same_bytes(tmp_path):
    write_single_file(tmp_path / "new" / "model", sorted([*VALUES.items(), *SLICES], key=lambda each: each[0]))
    assert (tmp_path / "new" / "model").read_bytes() == SAMPLE.read_bytes()


def test_shards_are_named_by_a_pattern(tmp_path):
    write_single_file(tmp_path / "m[1]-00000-of-00002", [*VALUES.items(), SLICES[0]])
    write_single_file(tmp_path / "m[1]-00001-of-00002", SLICES[1:])
    assert checkpoint_exists(tmp_path / "m[1]-?????-of-00002")
    assert_holds_the_values(tmp_path / "m[1]-?????-of-00002")
    with pytest.raises(InvalidArgumentError, match="do not cover"):
        CheckpointReader(tmp_path / "m[1]-00001-of-00002").read("parts")


def test_the_later_save_wins_whatever_its_version(tmp_path):
    for value, write in enumerate([write_checkpoint, write_single_file, write_checkpoint]):
        write(tmp_path / "model", [("x", np.array(value))])
        assert CheckpointReader(tmp_path / "model").read("x") == value


def compressed(path, monkeypatch, compress):
    """The sample, with each block passed through `compress`."""

    def append_to(block, output):
        plain = bytearray()
        append_plain(block, plain)
        contents = compress(bytes(plain[:-5])) + b"\1"
        handle = varints.encode(len(output), len(contents) - 1)
        output += contents + checksum(contents)
        return handle

    append_plain = table._Block.append_to
    monkeypatch.setattr(table._Block, "append_to", append_to)
    path.write_bytes(table.encode_table(table.decode_table(SAMPLE.read_bytes())))
    return path


def test_compressed_blocks(tmp_path, monkeypatch):
    path = compressed(tmp_path / "model", monkeypatch, lambda block: bytes(cramjam.snappy.compress_raw(block)))
    assert path.stat().st_size < SAMPLE.stat().st_size
    assert_holds_the_values(path)


@pytest.mark.parametrize(("block", "fault"), [(varints.encode(2**31), "claims to hold"), (b"\x08\xff", "is damaged")])
def test_bad_compressed_blocks(tmp_path, monkeypatch, block, fault):
    with pytest.raises(DataLossError, match=fault):
        CheckpointReader(compressed(tmp_path / "model", monkeypatch, lambda _: block))


def test_a_cut_or_a_changed_byte_is_noticed(tmp_path):
    whole = SAMPLE.read_bytes()
    for position in range(0, len(whole), 37):
        for damaged in (whole[:position], whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :]):
            (tmp_path / "model").write_bytes(damaged)
            with pytest.raises(DataLossError, match="model"):
                CheckpointReader(tmp_path / "model")


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda tensor: setattr(tensor.shape.dim[0], "size", 2**40), "too few bytes"),
        (lambda tensor: setattr(tensor.shape.dim[0], "size", 3), "2 values for a slice of shape"),
        (lambda tensor: setattr(tensor.shape.dim[0], "size", -1), "not fully known"),
        (lambda tensor: setattr(tensor, "type", messages.DT_INT32), "0 values"),
        (lambda tensor: tensor.slice.append(tensor.slice[0]), "lacks the slice"),
    ],
)
def test_a_list_that_disagrees_with_the_data(tmp_path, edit, fault):
    path = tmp_path / "model"
    write_single_file(path, [("x", np.ones(2, np.float32))])
    entries = table.decode_table(path.read_bytes())
    listing = messages.SavedTensorSlices.FromString(entries[b""])
    edit(listing.meta.tensor[0])
    path.write_bytes(table.encode_table(entries | {b"": listing.SerializeToString()}))
    with pytest.raises(DataLossError, match=fault):
        CheckpointReader(path).read("x")


def test_a_refused_save_keeps_the_old_file(tmp_path):
    write_single_file(tmp_path / "model", [("x", np.array(1))])
    with pytest.raises(InvalidArgumentError, match="saved twice"):
        write_single_file(tmp_path / "model", [("x", np.array(2))] * 2)
    assert CheckpointReader(tmp_path / "model").read("x") == 1
