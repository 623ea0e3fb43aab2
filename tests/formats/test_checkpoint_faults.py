import errno
import itertools
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from stillflow.formats import messages
from stillflow.formats.atomic import write_atomically
from stillflow.formats.checkpoints import CheckpointReader, write_checkpoint
from stillflow.formats.table import decode_table, encode_table
from stillflow.graph import errors

DATA = Path(__file__).parent / "data"
USUAL_FILES = ["parts.data-00000-of-00001", "parts.index"]
NEW = {"other": 9, "table": [1.5, 2.5]}


def save(folder, values=NEW):
    write_checkpoint(folder / "parts", values.items())


def load(folder):
    reader = CheckpointReader(folder / "parts")
    return {name: reader.read(name).tolist() for name in reader.names()}


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fail_with(number):
    def fail(*args):
        raise OSError(number, os.strerror(number))

    return fail


def around_each_step(patch, hook, names=("fsync", "link", "replace", "remove")):
    """Calls `hook` before and after each call that changes the disk."""

    def hooked(function):
        def step(*args):
            hook()
            function(*args)
            hook()

        return step

    for name in names:
        patch.setattr(os, name, hooked(getattr(os, name)))


def at_moment(moment, action):
    moments = itertools.count()
    return lambda: action() if next(moments) == moment else None


@pytest.fixture(params=["one shard", "two shards", "no hard links"])
def folder(request, tmp_path, monkeypatch):
    """A folder that holds an earlier checkpoint."""
    folder = tmp_path / "run"
    folder.mkdir()
    if request.param == "two shards":
        for path in DATA.glob("parts.*"):
            shutil.copy(path, folder)
    else:
        save(folder, {"other": 1, "table": [0.0, 0.0]})
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", fail_with(errno.EPERM))
    return folder


def states_during_a_save(folder, values):
    """Copies of the folder as a kill at each moment would leave it."""
    states = []
    with pytest.MonkeyPatch.context() as patch:
        around_each_step(patch, lambda: states.append(files(folder)))
        save(folder, values)
    for number, (state, _) in enumerate(itertools.groupby(states)):
        copy = folder.with_name(f"{folder.name}-{number}")
        copy.mkdir()
        for name, contents in state.items():
            (copy / name).write_bytes(contents)
        yield copy


def test_a_kill_at_any_moment_leaves_a_whole_checkpoint_even_twice_running(folder):
    old, newer, seen = load(folder), {"other": 10}, []
    for killed in states_during_a_save(folder, NEW):
        seen.append(load(killed))
        for killed_again in states_during_a_save(killed, newer):
            assert load(killed_again) in (seen[-1], newer)
        assert load(killed) == newer and sorted(os.listdir(killed)) == USUAL_FILES
    assert [values for values, _ in itertools.groupby(seen)] == [old, NEW]


def test_ctrl_c_at_any_moment_leaves_a_whole_checkpoint(folder):
    def interrupt():
        raise KeyboardInterrupt

    old = load(folder)
    for moment in itertools.count():
        copy = shutil.copytree(folder, folder.with_name(str(moment)))
        with pytest.MonkeyPatch.context() as patch:
            around_each_step(patch, at_moment(moment, interrupt))
            try:
                save(copy)
                break
            except KeyboardInterrupt:
                assert load(copy) in (old, NEW)
    assert moment > 20


@pytest.mark.parametrize("moment", range(6))
def test_a_full_disk_changes_nothing(folder, monkeypatch, moment):
    before = files(folder)
    around_each_step(monkeypatch, at_moment(moment, fail_with(errno.ENOSPC)), ["fsync"])
    with pytest.raises(errors.ResourceExhaustedError, match="parts"):
        save(folder)
    assert files(folder) == before


@pytest.mark.parametrize("rename", range(4))
def test_a_failed_rename_leaves_a_whole_checkpoint(folder, monkeypatch, rename):
    before = files(folder)
    around_each_step(monkeypatch, at_moment(2 * rename, fail_with(errno.ENOSPC)), ["replace"])
    with pytest.raises(errors.ResourceExhaustedError):
        save(folder)
    assert files(folder) == before if rename < 2 else load(folder) == NEW
    assert not list(folder.glob("*.tmp-*"))


def test_a_write_that_the_system_refuses_changes_nothing(folder):
    resource = pytest.importorskip("resource")
    before, limits = files(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        with pytest.raises(errors.OpError, match="too large"):
            save(folder, {"big": np.zeros(2**18)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files(folder) == before


def test_a_failed_atomic_write_keeps_the_old_file(tmp_path, monkeypatch):
    write_atomically(tmp_path / "checkpoint", b"old")
    monkeypatch.setattr(os, "fsync", fail_with(errno.ENOSPC))
    with pytest.raises(errors.ResourceExhaustedError):
        write_atomically(tmp_path / "checkpoint", b"new")
    assert files(tmp_path) == {"checkpoint": b"old"}


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot lock a folder")
def test_savers_of_one_prefix_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: save(tmp_path, {"a": number, "b": number}), range(20)))
    assert len(set(load(tmp_path).values())) == 1 and sorted(os.listdir(tmp_path)) == USUAL_FILES


@pytest.mark.parametrize("name", USUAL_FILES)
def test_every_flipped_or_missing_byte_is_an_error(tmp_path, name):
    words = np.array([b"cat", b"", b"zebra"], object)
    write_checkpoint(tmp_path / "parts", [("a", [1.0], "2 0,1"), ("a", [2.0], "2 1,1"), ("b", words), ("c", 0)])
    path = tmp_path / name
    whole = path.read_bytes()
    for position, byte in enumerate(whole):
        head, tail = whole[:position], whole[position + 1 :]
        for damaged in [head, head + tail, *(head + bytes([byte ^ mask]) + tail for mask in (1, 0x80, 0xFF))]:
            path.write_bytes(damaged)
            with pytest.raises(errors.DataLossError, match=name):
                load(tmp_path)


def test_a_missing_shard_costs_only_its_tensors(tmp_path):
    for name in ["parts.index", "parts.data-00001-of-00002"]:
        shutil.copy(DATA / name, tmp_path)
    reader = CheckpointReader(tmp_path / "parts")
    assert reader.read("other") == 3
    with pytest.raises(errors.NotFoundError, match="00000-of-00002"):
        reader.read("table")


HUGE = {"dim": [{"size": 2**50}]}


@pytest.mark.parametrize(
    "fields",
    [
        {"dtype": "DT_UINT8", "shape": HUGE, "size": 2**50},
        {"dtype": "DT_UINT8", "shape": HUGE, "size": 8},
        {"dtype": "DT_STRING", "shape": HUGE, "size": 8},
        {"dtype": "DT_STRING", "size": 2**50},
        {"dtype": "DT_UINT8", "shape": HUGE, "slices": [{"extent": [{}]}]},
        {"dtype": "DT_UINT8", "shape": {"dim": [{"size": -1}]}},
        {"dtype": "DT_UINT8", "size": 1, "offset": -1},
        {"dtype": "DT_UINT8", "size": 1, "shard_id": 5},
        {"dtype": 77},
    ],
)
def test_an_index_with_good_checksums_and_false_claims(tmp_path, fields):
    save(tmp_path, {"a": 1.0})
    index = tmp_path / "parts.index"
    entry = messages.BundleEntryProto(**fields).SerializeToString()
    index.write_bytes(encode_table(decode_table(index.read_bytes()) | {b"a": entry}))
    with pytest.raises(errors.DataLossError):
        load(tmp_path)


def test_keys_that_expand_without_bound_are_refused(monkeypatch):
    monkeypatch.setattr("stillflow.formats.table._RESTART_INTERVAL", 1000)
    table = encode_table({b"k" * 2000 + bytes([number]): b"" for number in range(256)})
    with pytest.raises(ValueError, match="expand"):
        decode_table(table)
