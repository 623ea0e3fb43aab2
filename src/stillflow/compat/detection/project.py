"""Where a program's project begins, which files it holds, and when they last changed."""

import os
import re
from collections import deque
from collections.abc import Iterator

_LEVELS = 8
_LEVELS_WITHOUT_GIT = 3
_MARKS_A_PROJECT = re.compile(r"readme.*|requirements.*\.txt|setup\.py|environment\.ya?ml|dockerfile", re.IGNORECASE)
_NOT_THE_PROGRAMS = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
_NAMES_IN_A_FOLDER = 5000
_GIT_SECONDS = 3


def folders_to_root(folder: str) -> list[str]:
    """The folder and those above it, up to the checkout or else the nearest that looks like a project."""
    shared = {os.path.realpath(path) for path in (os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"), "/tmp")}
    chain = [folder]
    while len(chain) < _LEVELS and chain[-1] not in shared:
        parent = os.path.dirname(chain[-1])
        if parent in shared or parent == os.path.dirname(parent):
            break
        chain.append(parent)
    for count, candidate in enumerate(chain, 1):
        if os.path.exists(os.path.join(candidate, ".git")):
            return chain[:count]
    for count, candidate in enumerate(chain[:_LEVELS_WITHOUT_GIT], 1):
        if any(_MARKS_A_PROJECT.fullmatch(entry.name) for entry in entries(candidate)):
            return chain[:count]
    return [folder]


def entries(folder: str, limit: int = _NAMES_IN_A_FOLDER) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted((entry for _, entry in zip(range(limit), found)), key=lambda entry: entry.name)
    except OSError:
        return []


def walk(root: str, limit: int) -> Iterator[str]:
    """The files among the first `limit` names, shallowest first, outside hidden folders and environments."""
    pending = deque([root])
    while pending and limit > 0:
        folder = pending.popleft()
        found = entries(folder, limit)
        limit -= len(found)
        if folder != root and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in found):
            continue
        for entry in found:
            if entry.name.startswith(".") or entry.name in _NOT_THE_PROGRAMS:
                continue
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif os.path.isfile(entry.path):
                yield entry.path


def last_commit(root: str, paths: list[str]) -> int | None:
    """When any of these files was last committed, in seconds since 1970."""
    if not paths or not os.path.exists(os.path.join(root, ".git")):
        return None
    import subprocess

    # A checkout's own configuration can name commands. `rev-list` runs no hook, pager, filter or signature check,
    # and with no protocol allowed it cannot fetch what a partial clone lacks.
    command = ["git", "-C", root, "--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    command += ["rev-list", "-1", "--timestamp", "HEAD", "--", *(os.path.relpath(path, root) for path in paths)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return int(done.stdout.split()[0]) if done.returncode == 0 and done.stdout else None
