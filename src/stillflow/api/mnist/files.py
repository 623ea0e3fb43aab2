"""Finds MNIST's four files in a folder, and downloads those that are missing."""

import hashlib
import os
from collections.abc import Sequence

from stillflow.formats import atomic

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
SOURCE_URL = "http://yann.lecun.com/exdb/mnist/"  # Programs name it, but it no longer serves the files.
MIRRORS = [DEFAULT_SOURCE_URL, "https://ossci-datasets.s3.amazonaws.com/mnist/"]

# The size and the SHA-256 of each.
FILES = {
    "train-images-idx3-ubyte.gz": (9912422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"),
    "train-labels-idx1-ubyte.gz": (28881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"),
    "t10k-images-idx3-ubyte.gz": (1648877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"),
    "t10k-labels-idx1-ubyte.gz": (4542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"),
}
_TIMEOUT_SECONDS = 8
_CHUNK = 1 << 16


def local_files(folder: str, source_url: str) -> list[str]:
    """The paths of `FILES`, in their order."""
    paths = {name: _find(folder, name) for name in FILES}
    try:
        return [path or maybe_download(name, folder, source_url + name) for name, path in paths.items()]
    except OSError as error:
        missing = ", ".join(name for name in FILES if _find(folder, name) is None)
        raise OSError(f"Put {missing} in {os.path.abspath(folder)}, gzipped or not. {error}") from None


def _find(folder: str, name: str) -> str | None:
    unpacked = name.removesuffix(".gz")
    stored = unpacked.replace("-idx", ".idx")  # the name inside the archive, which some tools unpack to
    return next(filter(os.path.isfile, (os.path.join(folder, each) for each in (name, unpacked, stored))), None)


def maybe_download(filename: str, work_directory: str, source_url: str | None = None) -> str:
    """The file's path. If `source_url` is one of MNIST's own, the mirrors serve it and its checksum is compared."""
    path = os.path.join(work_directory, filename)
    if not os.path.exists(path):
        source_url = source_url or SOURCE_URL + filename
        folder_url, _, name = source_url.rpartition("/")
        if name in FILES and f"{folder_url}/" in (SOURCE_URL, *MIRRORS):
            _download_any([mirror + name for mirror in MIRRORS], path, FILES[name])
        else:
            _download_any([source_url], path, None)
        print("Successfully downloaded", filename, os.path.getsize(path), "bytes.")
    return path


def _download_any(urls: Sequence[str], path: str, expected: tuple[int, str] | None) -> None:
    from http.client import HTTPException

    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    faults = []
    for url in urls:
        try:
            return _download(url, path, expected)
        except (OSError, HTTPException) as error:
            faults.append(f"\n  {url}: {error}")
    raise OSError(f"{path} could not be downloaded:{''.join(faults)}")


def _download(url: str, path: str, expected: tuple[int, str] | None) -> None:
    from urllib.request import urlopen

    from tqdm import tqdm

    digest = hashlib.sha256()
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, atomic.temporary_beside(path) as temporary:
        announced = response.headers.get("Content-Length", "")
        size = expected[0] if expected else int(announced) if announced.isdecimal() else None
        bar = tqdm(desc=os.path.basename(path), total=size, unit="B", unit_scale=True)
        with bar, atomic.synced_file(temporary) as file:
            while (size is None or file.tell() <= size) and (piece := response.read(_CHUNK)):
                digest.update(piece)
                bar.update(file.write(piece))
            if size not in (None, file.tell()):
                raise OSError(f"expected {size} bytes, but got {file.tell()}")
        if expected and digest.hexdigest() != expected[1]:
            raise OSError("its SHA-256 checksum is wrong")
        atomic.rename(temporary, path)
