"""Finds MNIST's four files in a folder, and downloads those that are missing."""

import os

from stillflow.api.downloads import Checksum, download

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
            size, digest = FILES[name]
            download([mirror + name for mirror in MIRRORS], path, size, Checksum("sha256", digest))
        else:
            download([source_url], path)
        print("Successfully downloaded", filename, os.path.getsize(path), "bytes.")
    return path
