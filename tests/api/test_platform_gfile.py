"""Results and error classes are those that TensorFlow 1.15 gave, but for the cases that lose data there."""

import os
import pathlib
import pickle

import numpy as np
import pytest
import tensorflow as tf
from tensorflow import errors, gfile
from tensorflow.python.lib.io import file_io

CONTENT = "a\r\nbé\nc"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.makedirs("d/s/t")
    for name in ("d/f", "d/.h", "d/s/g", "top"):
        pathlib.Path(name).write_bytes(CONTENT.encode())


def test_only_lines_lose_their_carriage_returns():
    assert gfile.GFile("d/f").read() == CONTENT
    assert list(gfile.Open(b"d/f")) == ["a\n", "bé\n", "c"]
    assert gfile.FastGFile(pathlib.Path("d/f"), "rb").readlines() == [b"a\n", b"b\xc3\xa9\n", b"c"]


def test_positions_count_bytes():
    file = gfile.GFile("d/f")
    assert (file.read(4), file.tell(), file.size()) == ("a\r\nb", 4, 8)
    file.seek(-1, 2)
    assert file.read() == "c"
    file.seek(position=1)
    assert file.read(1) == "\r"
    file.close()
    assert file.next() == "a\n"


def test_a_file_is_made_by_the_first_write():
    gfile.GFile("new", "w").close()
    assert not gfile.Exists("new")
    with gfile.GFile("new", "w") as file:
        file.write("é")
        file.write(b"x")
        file.flush()
        assert file.tell() == file.size() == 3
    gfile.GFile("new", "a").write("!")
    assert file_io.read_file_to_string("new") == "éx!"


def test_numpy_and_pickle_accept_a_gfile():
    array = np.arange(100_000)
    with gfile.GFile("both", "wb") as file:
        np.save(file, array)
        pickle.dump(array, file, protocol=5)
    with gfile.GFile("both", "rb") as file:
        np.testing.assert_array_equal([np.load(file), pickle.load(file)], [array, array])


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("d/*", ["d/.h", "d/f", "d/s"]),
        ("d/**/t", ["d/s/t"]),
        ("to?", ["./top"]),
        ("d/[^f]", ["d/s"]),
        ("d/\\f", ["d/f"]),
        ("d/z*", []),
        ("", []),
        (["d/s", b"d/f"], ["d/s", "d/f"]),
    ],
)
def test_glob(pattern, matches):
    assert gfile.Glob(pattern) == matches


def test_folders():
    for path in ("x/y", "x/y", ""):
        gfile.MakeDirs(path)
        gfile.MkDir(path)
    gfile.Copy("top", "x/copy")
    gfile.Rename("d/f", "x/copy", overwrite=True)
    assert gfile.ListDirectory("x") == ["copy", "y"]
    assert list(gfile.Walk("x", in_order=False)) == [("x/y", [], []), ("x", ["y"], ["copy"])]
    assert (gfile.Stat("x/copy").length, gfile.Stat("x").is_directory, gfile.IsDirectory("top")) == (8, True, False)
    gfile.DeleteRecursively("x")
    gfile.Remove(f"file://{os.getcwd()}/top")
    assert os.listdir() == ["d"]


def test_walk_reports_errors_only_when_asked():
    failures = []
    assert list(gfile.Walk("no")) == list(tf.io.gfile.walk("no", onerror=failures.append)) == []
    assert [type(failure) for failure in failures] == [errors.NotFoundError]


def test_whole_files():
    assert file_io.file_crc32("top", block_size=3) == "0xc6d8e6a8"
    assert file_io.filecmp("top", "d/f")
    file_io.atomic_write_string_to_file("top", "other")
    assert not file_io.filecmp("top", "d/f")


@pytest.mark.parametrize(
    ("action", "error"),
    [
        (lambda: gfile.GFile("top", "rt"), errors.InvalidArgumentError),
        (lambda: gfile.GFile("no").read(), errors.NotFoundError),
        (lambda: gfile.GFile("d").read(), errors.FailedPreconditionError),
        (lambda: gfile.GFile("top").write("x"), errors.PermissionDeniedError),
        (lambda: gfile.GFile("top", "w").read(), errors.PermissionDeniedError),
        (lambda: gfile.GFile("top", "w").write(1), TypeError),
        (lambda: gfile.GFile("top").seek(9), errors.OutOfRangeError),
        (lambda: gfile.GFile("top").seek(-1), errors.InvalidArgumentError),
        (lambda: gfile.GFile("top").seek(0, 5), errors.InvalidArgumentError),
        (lambda: gfile.Glob("no/*"), errors.NotFoundError),
        (lambda: gfile.ListDirectory("top"), errors.NotFoundError),
        (lambda: gfile.MkDir("no/deeper"), errors.NotFoundError),
        (lambda: gfile.MakeDirs("top/deeper"), errors.FailedPreconditionError),
        (lambda: gfile.DeleteRecursively("no"), errors.NotFoundError),
        (lambda: gfile.DeleteRecursively("top"), errors.FailedPreconditionError),
        (lambda: gfile.Copy("d/f", "top"), errors.AlreadyExistsError),
        (lambda: gfile.Copy("top", "top", overwrite=True), errors.OpError),
        (lambda: gfile.Rename("top", "d/f"), errors.AlreadyExistsError),
        (lambda: gfile.Stat("no"), errors.NotFoundError),
        (lambda: file_io.atomic_write_string_to_file("top", "x", overwrite=False), errors.AlreadyExistsError),
    ],
)
def test_a_failure_has_tensorflows_class_and_loses_nothing(action, error):
    with pytest.raises(error):
        action()
    assert sorted(os.listdir()) == ["d", "top"]
    assert pathlib.Path("top").read_bytes() == CONTENT.encode()


@pytest.mark.parametrize("action", [gfile.GFile, gfile.Exists, gfile.Glob, gfile.MakeDirs])
def test_other_file_systems_are_refused(action):
    with pytest.raises(NotImplementedError, match="stillflow does not support gs:// paths"):
        action("gs://bucket/model")


def test_bytes_read_as_text_are_fed_unchanged(tmp_path):
    (tmp_path / "image").write_bytes(b"\xff\xd8\x00")
    contents = tf.placeholder(tf.string)
    text = tf.gfile.FastGFile(str(tmp_path / "image"), "r").read()
    assert tf.Session().run(tf.identity(contents), {contents: text}) == b"\xff\xd8\x00"


def test_data_files_lie_beside_the_caller():
    folder, name = __file__.rsplit("/", 1)
    assert tf.resource_loader.get_data_files_path() == folder
    assert tf.resource_loader.get_path_to_datafile(name) == __file__
