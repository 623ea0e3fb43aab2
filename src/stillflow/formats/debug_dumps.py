"""The layout of a tfdbg dump: one `Event` message to a file, named for what it holds and the microsecond."""

import os
import threading
import time
from typing import Any

from stillflow.graph.errors import file_errors

METADATA_FILE_PREFIX = "_tfdbg_"
CORE_METADATA_TAG = "core_metadata_"
GRAPH_FILE_TAG = "graph_"
DEVICE_TAG = "device_"
FETCHES_INFO_FILE_TAG = "fetches_info_"
FEED_KEYS_INFO_FILE_TAG = "feed_keys_info_"

_clock_lock = threading.Lock()
_latest = 0


def timestamp() -> int:
    """Microseconds, never the same twice, so that names are unique and sort in the order of events."""
    global _latest
    with _clock_lock:
        _latest = max(_latest + 1, time.time_ns() // 1000)
        return _latest


def device_name_to_device_path(device_name: str) -> str:
    return METADATA_FILE_PREFIX + DEVICE_TAG + device_name.replace(":", "_").replace("/", ",")


def device_path_to_device_name(device_dir: str) -> str:
    parts = os.path.basename(device_dir).removeprefix(METADATA_FILE_PREFIX + DEVICE_TAG).split(",")
    return "/".join(part.replace("_", ":", 2 if part.startswith("device_") else 1) for part in parts)


def write_event(root: str, name: str, event: Any) -> None:
    """`name` has a slash for each name scope, which becomes a folder."""
    if os.pardir in name.split("/"):
        raise ValueError(f"{name!r} cannot be dumped: its file would lie outside {root}")
    path = os.path.join(root, *name.split("/"))
    with file_errors(path):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(event.SerializeToString())
