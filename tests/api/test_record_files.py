import gzip
import zlib

import numpy as np
import pytest
import tensorflow as tf

from stillflow.formats import records
from stillflow.formats.checksums import checksum

RECORDS = [np.random.default_rng(size).bytes(size) for size in (5, 0, 700_000, *range(300))]
UNPACK = {"": bytes, "GZIP": gzip.decompress, "ZLIB": zlib.decompress}


def write(path, options, items=RECORDS):
    with tf.python_io.TFRecordWriter(path, options) as writer:
        for record in items:
            writer.write(record)
    return path.read_bytes()


def read_until_the_fault(path, options, message):
    found = []
    with pytest.raises(tf.errors.DataLossError, match=message):
        found.extend(tf.python_io.tf_record_iterator(path, options))
    return found


@pytest.mark.parametrize("name", UNPACK)
def test_each_compression_round_trips(tmp_path, name):
    number = getattr(tf.python_io.TFRecordCompressionType, name or "NONE")
    written = write(tmp_path / "a", tf.io.TFRecordOptions(number, compression_level=1))
    assert UNPACK[name](written) == write(tmp_path / "plain", None)
    assert list(tf.python_io.tf_record_iterator(tmp_path / "a", name)) == RECORDS


@pytest.mark.parametrize("name", UNPACK)
def test_everything_before_a_cut_is_read(tmp_path, name):
    (tmp_path / "a").write_bytes(write(tmp_path / "a", name)[:-100])
    assert read_until_the_fault(tmp_path / "a", name, "truncated record") == RECORDS[:-1]


@pytest.mark.parametrize("name", UNPACK)
def test_a_writer_that_is_flushed_or_dropped_loses_nothing(tmp_path, name):
    writer = tf.io.TFRecordWriter(tmp_path / "a", name)
    writer.write("é")
    writer.flush()
    assert list(tf.io.tf_record_iterator(tmp_path / "a", name)) == ["é".encode()]
    writer.write(b"last")
    del writer
    assert len(UNPACK[name]((tmp_path / "a").read_bytes())) == 6 + 2 * records.FRAME_SIZE


def test_joined_gzip_files_are_one(tmp_path):
    (tmp_path / "both").write_bytes(write(tmp_path / "a", "GZIP", [b"a"]) + write(tmp_path / "b", "GZIP", [b"b"]))
    assert list(tf.io.tf_record_iterator(tmp_path / "both", "GZIP")) == [b"a", b"b"]


@pytest.mark.parametrize(
    ("written", "read", "message"),
    [("GZIP", "", "type 'GZIP'"), ("ZLIB", "", "type 'ZLIB'"), ("", "GZIP", "not compressed with GZIP")],
)
def test_the_wrong_compression_is_named(tmp_path, written, read, message):
    write(tmp_path / "a", written, [b"record"])
    assert read_until_the_fault(tmp_path / "a", read, message) == []


@pytest.mark.parametrize("name", ["", "GZIP"])
def test_a_pointer_file_is_named(tmp_path, name):
    (tmp_path / "a").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert read_until_the_fault(tmp_path / "a", name, "git lfs pull") == []


def test_a_compressed_record_past_the_limit_is_refused_at_once(tmp_path):
    length = (records.LARGEST_COMPRESSED_RECORD + 1).to_bytes(8, "little")
    (tmp_path / "a").write_bytes(gzip.compress(length + checksum(length) + bytes(1000)))
    assert read_until_the_fault(tmp_path / "a", "GZIP", "limit of 1 GiB") == []


def test_an_unknown_compression_is_refused():
    with pytest.raises(ValueError, match="Not a valid compression_type"):
        tf.io.TFRecordOptions("BZ2")
