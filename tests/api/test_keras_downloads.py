import hashlib
import shutil
import tarfile
from pathlib import Path

import pytest
import tensorflow as tf

get_file = tf.keras.utils.get_file


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home" / ".keras" / "datasets"


def test_a_file_is_downloaded_once(tmp_path, served, cache):
    (tmp_path / "a").write_text("first")
    assert get_file("b", f"{served}/a") == str(cache / "b")
    (tmp_path / "a").write_text("second")
    assert Path(get_file("b", f"{served}/a")).read_text() == "first"


@pytest.mark.parametrize(("keyword", "algorithm"), [("md5_hash", "md5"), ("file_hash", "md5"), ("file_hash", "sha256")])
def test_a_stale_file_is_replaced_only_by_the_right_one(tmp_path, served, keyword, algorithm):
    (tmp_path / "wrong").write_text("wrong")
    (tmp_path / "right").write_text("right")
    (tmp_path / "kept").write_text("stale")
    options = {keyword: hashlib.new(algorithm, b"right").hexdigest(), "cache_dir": str(tmp_path), "cache_subdir": ""}
    for name, cause in ("wrong", "checksum is wrong"), ("missing", "404"):
        with pytest.raises(OSError, match=cause):
            get_file("kept", f"{served}/{name}", **options)
        assert (tmp_path / "kept").read_text() == "stale"
    assert Path(get_file("kept", f"{served}/right", **options)).read_text() == "right"


@pytest.mark.parametrize(
    ("kind", "name", "options", "is_unpacked"),
    [
        ("gztar", "texts", {"untar": True}, True),
        ("gztar", "t.tgz", {"extract": True}, True),
        ("zip", "t.zip", {"extract": True}, True),
        ("zip", "t.zip", {"extract": True, "archive_format": "tar"}, False),
    ],
)
def test_archives(tmp_path, served, cache, kind, name, options, is_unpacked):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a").write_text("words")
    archive = Path(shutil.make_archive(tmp_path / "archive", kind, tmp_path, "texts"))
    assert get_file(name, f"{served}/{archive.name}", **options) == str(cache / name)
    assert [path.read_text() for path in cache.glob("texts/*")] == ["words"] * is_unpacked


def test_an_archive_cannot_write_outside_the_cache(tmp_path, served, cache):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../outside"))
    with pytest.raises(tarfile.TarError, match="outside the destination"):
        get_file("a.tar", f"{served}/a.tar", extract=True)
    assert not (cache.parent / "outside").exists()
