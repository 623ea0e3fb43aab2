"""Decides which files are old code."""

import functools
import glob
import os
import re
import sys
from collections.abc import Iterator

import stillflow
from stillflow.compat.old_code import cache, settings

# These are never searched for signs of TensorFlow 1, which several of them support among other things.
MAINTAINED = frozenset(
    """IPython PIL _pytest absl cloudpickle cv2 datasets dill einops fissix google h5py huggingface_hub jax joblib
    llvmlite matplotlib ml_dtypes mpmath networkx numba numpy onnx opt_einsum packaging pandas pip pkg_resources
    platformdirs pygments pytest safetensors scipy setuptools six skimage sklearn stillflow sympy tensorboard
    tensorboardX threadpoolctl torch torchvision tqdm transformers wandb yaml""".split()  # noqa: SIM905
)
# Written for TensorFlow 1 programs, though they do not use it themselves.
COMPANIONS = frozenset({"gym", "keras_applications", "keras_preprocessing"})

_IMPORTS_TENSORFLOW = rb"(?m)^\s*(?:import|from) tensorflow\b"
_GRAPH_MODE = (
    rb"\b(?:tf|tensorflow|v1)\.(?:Session|InteractiveSession|placeholder|get_variable|variable_scope|contrib"
    rb"|get_default_graph|get_default_session|GraphKeys|train\.\w+Optimizer|python\.ops)\b"
)
_LAST_OLD_PYTHON = (3, 7)
_OURS = os.path.dirname(os.path.realpath(stillflow.__file__))
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__))


def python_of(path: str) -> int | None:
    """The Python, 2 or 3, that an old file was written for. None for a file that keeps today's behaviour."""
    chosen = settings.get()
    folder, name = os.path.split(os.path.abspath(path))
    folder = _real(folder)
    if _within(folder, _OURS):
        return None
    site = _site_of(folder, tuple(chosen.roots))
    if site is None:
        return chosen.python
    top = os.path.join(folder, name)[len(site) :].lstrip(os.sep).partition(os.sep)[0]
    package = top.removesuffix(".py")
    if package in chosen.also or package in COMPANIONS:
        return 3
    if package == "tensorboard" and _has_tensorboard_1(site):
        return 3
    if site == _STANDARD_LIBRARY:
        return None
    if _is_old_version(site, package):
        return 3
    if package in MAINTAINED:
        return None
    return 3 if _written_for_tensorflow_1(os.path.join(site, top)) else None


_real = functools.cache(os.path.realpath)


def _within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(os.path.join(folder, ""))


@functools.cache
def _site_of(folder: str, roots: tuple[str, ...]) -> str | None:
    """The folder of installed packages that holds this one, unless a root of the program is nearer."""
    if folder == _STANDARD_LIBRARY or os.path.basename(folder) in ("site-packages", "dist-packages"):
        return folder
    parent = os.path.dirname(folder)
    if folder in roots or parent == folder:
        return None
    if _is_install_target(folder):
        return folder
    return _site_of(parent, roots)


def _is_install_target(folder: str) -> bool:
    """Whether `pip install --target` filled this folder, and modules are looked for in it."""
    if folder not in (_real(os.path.abspath(entry)) for entry in sys.path if isinstance(entry, str)):
        return False
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    except OSError:
        return False


@functools.cache
def _has_tensorboard_1(site: str) -> bool:
    return bool(glob.glob("tensorboard-1.*-info", root_dir=site))


@functools.cache
def _is_old_version(site: str, package: str) -> bool:
    """Whether the newest Python that an installed package claims is one that TensorFlow 1 ran on."""
    if package not in _metadata_files(site):
        return False
    with open(_metadata_files(site)[package], "rb") as file:
        claimed = re.findall(rb"(?m)^Classifier: Programming Language :: Python :: (\d)\.(\d+)", file.read())
    return bool(claimed) and max((int(major), int(minor)) for major, minor in claimed) <= _LAST_OLD_PYTHON


@functools.cache
def _metadata_files(site: str) -> dict[str, str]:
    found = glob.glob("*.dist-info/METADATA", root_dir=site)
    return {path.partition("-")[0]: os.path.join(site, path) for path in found}


@functools.cache
def _written_for_tensorflow_1(package: str) -> bool:
    def search() -> bool:
        return any(
            b"tensorflow" in source and re.search(_IMPORTS_TENSORFLOW, source) and re.search(_GRAPH_MODE, source)
            for source in _sources(package)
        )

    return cache.remembered(("package", package, os.stat(package).st_mtime_ns), search)


def _sources(package: str) -> Iterator[bytes]:
    below = (os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names)
    for path in below if os.path.isdir(package) else [package]:
        if path.endswith(".py") and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                yield file.read()
