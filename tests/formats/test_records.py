import os
import re
from pathlib import Path

import pytest

from stillflow.formats import messages
from stillflow.formats.checksums import checksum
from stillflow.formats.events import EventWriter, read_events
from stillflow.formats.records import RecordWriter, read_records
from stillflow.graph import errors

DATA = Path(__file__).parent / "data"


def write(path, records):
    with RecordWriter(path) as writer:
        for record in records:
            writer.write(record)
    return path.read_bytes()


def read_until_the_fault(path, phrase):
    records = []
    with pytest.raises(errors.DataLossError, match=phrase):
        for record in read_records(path):
            records.append(record)
    return records


def test_records_match_tensorflows(tmp_path):
    records = list(read_records(DATA / "examples.tfrecord"))
    assert messages.Example.FromString(records[3]).features.feature["codes"].int64_list.value == [-1, 2**40, 7]
    assert write(tmp_path / "copy", records) == (DATA / "examples.tfrecord").read_bytes()


def test_empty_and_large_records(tmp_path):
    records = [b"", bytes(range(256)) * 9000]
    write(tmp_path / "records", records)
    assert list(read_records(tmp_path / "records")) == records


def test_everything_before_a_cut_or_a_flipped_byte_is_read(tmp_path):
    path = tmp_path / "records"
    whole = write(path, [b"first", b"second"])
    second = 16 + len(b"first")
    for position in range(second, len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        assert read_until_the_fault(path, f"corrupted record at {second}") == [b"first"]
        if position > second:
            path.write_bytes(whole[:position])
            assert read_until_the_fault(path, f"truncated record at {second}") == [b"first"]


def test_a_false_length_is_not_allocated(tmp_path):
    length = (2**60).to_bytes(8, "little")
    (tmp_path / "records").write_bytes(length + checksum(length) + b"short")
    assert read_until_the_fault(tmp_path / "records", "truncated") == []


def test_reads_tensorflows_events():
    version, graph, *rest = read_events(DATA / "events.out.tfevents.0.example")
    assert version.file_version == "brain.Event:2"
    assert messages.GraphDef.FromString(graph.graph_def).node[0].name == "x"
    assert [(event.step, event.summary.value[1].histo.num) for event in rest[-3:]] == [(0, 6), (10, 6), (20, 6)]


def test_event_writers_keep_their_own_files_and_need_no_flush(tmp_path):
    event = messages.Event(step=3, summary={"value": [{"tag": "loss", "simple_value": 0.5}]})
    with EventWriter(tmp_path / "logs", ".a") as first, EventWriter(tmp_path / "logs", ".a") as second:
        first.write(event)
        version, written = read_events(first.path)
        assert version.file_version == "brain.Event:2" and written == event
        assert first.path < second.path and len(list(read_events(second.path))) == 1
    assert re.fullmatch(r"events\.out\.tfevents\.\d{10}\..+\.a", os.path.basename(first.path))
    with pytest.raises(errors.FailedPreconditionError, match="closed"):
        first.write(event)


def test_records_that_are_not_events(tmp_path):
    write(tmp_path / "records", [b"\xff"])
    with pytest.raises(errors.DataLossError, match="not an Event"):
        list(read_events(tmp_path / "records"))
