"""`tf.keras.utils.get_file`."""

import os
import tarfile
import zipfile
from collections.abc import Sequence

from stillflow.api.downloads import Checksum, download

_SHA256_LENGTH = 64


def get_file(
    fname: str,
    origin: str,
    untar: bool = False,
    md5_hash: str | None = None,
    file_hash: str | None = None,
    cache_subdir: str = "datasets",
    hash_algorithm: str = "auto",
    extract: bool = False,
    archive_format: str | Sequence[str] | None = "auto",
    cache_dir: str | None = None,
) -> str:
    """The path of a file in the cache, which is downloaded if it is missing or has another hash."""
    folder = os.path.join(os.path.expanduser(cache_dir or os.path.join("~", ".keras")), cache_subdir)
    wanted = os.path.join(folder, fname)
    path = f"{wanted}.tar.gz" if untar else wanted
    checksum = _checksum(file_hash, hash_algorithm) or _checksum(md5_hash, "md5")
    if not os.path.exists(path) or (checksum and not checksum.fits(path)):
        print("Downloading data from", origin)
        download([origin], path, checksum=checksum)
    if untar:
        if not os.path.exists(wanted):
            _extract(path, folder, "tar")
    elif extract:
        _extract(path, folder, archive_format)
    return wanted


def _checksum(digest: str | None, algorithm: str) -> Checksum | None:
    if digest is None:
        return None
    if algorithm == "auto":
        algorithm = "sha256" if len(digest) == _SHA256_LENGTH else "md5"
    return Checksum(algorithm, digest)


def _extract(path: str, folder: str, formats: str | Sequence[str] | None) -> None:
    """A file that is in none of the formats is left as it is."""
    if isinstance(formats, str):
        formats = ["tar", "zip"] if formats == "auto" else [formats]
    if formats and "tar" in formats and tarfile.is_tarfile(path):
        with tarfile.open(path) as tar:
            tar.extractall(folder, filter="data")
    elif formats and "zip" in formats and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
