"""Files in the user's cache folder. They are checksummed, since damaged code can crash the process."""

import contextlib
import hashlib
import os
import threading

FOLDER_VARIABLE = "STILLFLOW_CACHE"

_DIGEST_SIZE = hashlib.sha256().digest_size


def folder(name: str) -> str:
    import platformdirs

    return os.path.join(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("stillflow"), name)


def read(path: str | os.PathLike[str]) -> bytes | None:
    """None if the file is missing or damaged."""
    with contextlib.suppress(OSError), open(path, "rb") as entry:
        digest, payload = entry.read(_DIGEST_SIZE), entry.read()
        if hashlib.sha256(payload).digest() == digest:
            return payload
    return None


def write(path: str | os.PathLike[str], payload: bytes) -> None:
    """All at once, or not at all."""
    draft = f"{path}.{os.getpid()}.{threading.get_ident()}"
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(draft, "wb") as entry:
            entry.write(hashlib.sha256(payload).digest() + payload)
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.remove(draft)
