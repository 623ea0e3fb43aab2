"""Compressed sound, through an `ffmpeg` program on the PATH."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from stillflow.graph.errors import NotFoundError, invalid

_FORMATS = ("mp3", "mp4", "ogg", "wav")


def format_named(name: bytes) -> str:
    kind = name.decode(errors="replace").lower()
    if kind not in _FORMATS:
        raise invalid(f"file_format must be one of {', '.join(_FORMATS)}, but was: {kind!r}")
    return kind


def convert(contents: bytes, source_format: str, target_format: str, options: list[str]) -> bytes:
    program = shutil.which("ffmpeg")
    if program is None:
        raise NotFoundError.of(f"Converting {source_format} to {target_format} needs FFmpeg: no ffmpeg is on the PATH.")
    # Files, since ffmpeg seeks in MP4 input and in most output. Naming the format keeps it from following a playlist.
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "source"), Path(folder, f"target.{target_format}")
        source.write_bytes(contents)
        command = [program, "-nostdin", "-loglevel", "error", "-f", source_format, "-i", str(source), *options]
        done = subprocess.run([*command, str(target)], capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise invalid(f"FFmpeg failed: {done.stderr.strip()}")
        return target.read_bytes()
