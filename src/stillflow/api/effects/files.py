"""Ops that read and write a whole file."""

from typing import Any

from stillflow.ops import Operation, Tensor, raw


def read_file(filename: Any, name: str | None = None) -> Tensor:
    return raw.ReadFile(filename, name=name)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Operation:
    return raw.WriteFile(filename, contents, name=name)


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    return raw.MatchingFiles(pattern, name=name)
