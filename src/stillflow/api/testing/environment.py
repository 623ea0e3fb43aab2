"""Running a program's tests."""

import atexit
import functools
import os
import shutil
import tempfile
from collections.abc import Sequence
from unittest import mock as mock

from absl.testing import absltest


def main(argv: Sequence[str] | None = None) -> None:
    absltest.main(argv=argv)


@functools.cache
def get_temp_dir() -> str:
    """One folder for this process, which is removed when it ends."""
    folder = tempfile.mkdtemp(prefix="stillflow-test-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def source_path(relative_path: str) -> str:
    """The path of a file in TensorFlow's source tree, which Bazel's `TEST_SRCDIR` locates."""
    return os.path.join(os.environ["TEST_SRCDIR"], "org_tensorflow/tensorflow", relative_path)
