"""Downloads that leave either the whole file or what was there before."""

import hashlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from stillflow.formats import atomic

_TIMEOUT_SECONDS = 8
_CHUNK = 1 << 16


class Checksum(NamedTuple):
    algorithm: str
    digest: str

    def fits(self, path: str) -> bool:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, self.algorithm).hexdigest() == self.digest.lower()


def download(urls: Sequence[str], path: str, size: int | None = None, checksum: Checksum | None = None) -> None:
    """From the first of the addresses whose copy has this size and checksum."""
    from http.client import HTTPException

    os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    faults = []
    for url in urls:
        try:
            return _download(url, path, size, checksum)
        except (OSError, HTTPException) as error:
            faults.append(f"\n  {url}: {error}")
    raise OSError(f"{path} could not be downloaded:{''.join(faults)}")


def _download(url: str, path: str, size: int | None, checksum: Checksum | None) -> None:
    from urllib.request import urlopen

    from tqdm import tqdm

    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response, atomic.temporary_beside(path) as temporary:
        announced = response.headers.get("Content-Length", "")
        if size is None and announced.isdecimal():
            size = int(announced)
        bar = tqdm(desc=os.path.basename(path), total=size, unit="B", unit_scale=True)
        with bar, atomic.synced_file(temporary) as file:
            while (size is None or file.tell() <= size) and (piece := response.read(_CHUNK)):
                bar.update(file.write(piece))
            if size not in (None, file.tell()):
                raise OSError(f"expected {size} bytes, but got {file.tell()}")
        if checksum and not checksum.fits(temporary):
            raise OSError(f"its {checksum.algorithm} checksum is wrong")
        atomic.rename(temporary, path)
