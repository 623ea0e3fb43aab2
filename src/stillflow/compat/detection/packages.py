"""What to install in place of a repository's requirements."""

import os
import re
import sys
from typing import NamedTuple

from stillflow.compat.detection.python_clues import PYTHON2_MODULES
from stillflow.compat.detection.sources import Source
from stillflow.graph.releases import Release

# An import that is neither here nor in the requirements is not guessed at: a stranger may own that name on the index.
_SAME_NAME = """
    astor attrs boto3 chainer click cloudpickle colorama cython dill django docopt easydict editdistance fire flask ftfy
    future gensim glob2 gym h5py imageio imgaug inflect ipdb ipython ipywidgets jieba jinja2 joblib keras librosa lmdb
    lxml matplotlib mpi4py msgpack networkx nltk nose numba pandas plotly plyfile psutil pycocotools pydot pydub
    pyglet pygame pytest regex requests seaborn sentencepiece setuptools shapely soundfile spacy statsmodels sympy
    tables tabulate termcolor theano toposort torchvision tqdm trimesh unidecode wget xlrd
"""
_DISTRIBUTIONS = {name: name for name in _SAME_NAME.split()} | {
    "bs4": "beautifulsoup4", "cv2": "opencv-python", "dateutil": "python-dateutil", "distutils": "setuptools",
    "gflags": "python-gflags", "mpl_toolkits": "matplotlib", "past": "future", "pil": "pillow",
    "progressbar": "progressbar2", "pylab": "matplotlib", "skimage": "scikit-image", "sklearn": "scikit-learn",
    "yaml": "pyyaml", "zmq": "pyzmq", "pkg_resources": "setuptools<81",
    # Libraries for TensorFlow 1, in the last version that installs here with no TensorFlow.
    "tensorflow_probability": "tensorflow-probability==0.7.0", "tf_slim": "tf-slim==1.1.0", "tflearn": "tflearn==0.3.2",
    # Later versions give five results from `step`, and need keywords in most calls.
    "gym": "gym==0.23.1", "librosa": "librosa==0.9.2",
    "moviepy": "moviepy==1.0.3",  # The last with `moviepy.editor`.
    "tensorboard": "tensorboard==1.15.0",  # The last whose `summary` module has `custom_scalar_pb` and its kin.
}  # fmt: skip
_PROVIDED = {"absl", "google", "imp", "numpy", "scipy", "six", "tensorflow", "torch", "__main__", *PYTHON2_MODULES}
_NETWORKX_1 = re.compile(r"(?i)\bnetworkx\s*(?:[=~<]=\s*1\.|<\s*2(?:\.0)*(?![.\d]))")
_KERAS_1 = re.compile(rb"\b(nb_epoch|border_mode|samples_per_epoch|dim_ordering|W_regularizer) ?=")


class Packages(NamedTuple):
    install: list[str]
    old_code: list[str]  # Those among them that use what today's libraries have removed.
    unknown: list[str]


def needed(sources: list[Source], local: set[str], requirement_lines: list[str], release: Release) -> Packages:
    """Only what the code imports: the rest of a requirements file is what those needed in their day."""
    sources = [source for source in sources if os.path.basename(source.path) != "setup.py"]
    imported = {found.module.partition(".")[0] for source in sources for found in source.imports() if not found.level}
    required = {_plain(match[1]) for line in requirement_lines if (match := re.match(r"[\s'\"-]*(\w[\w.-]*)", line))}
    install, unknown = set(), []
    for name in sorted(imported - local - _PROVIDED - sys.stdlib_module_names):
        if name == "keras":
            install.add(f"keras=={_keras_version(sources, requirement_lines, release)}")
        elif name == "networkx" and any(map(_NETWORKX_1.search, requirement_lines)):
            install.add("networkx==1.11")  # Its graphs gave lists where later ones give views.
        elif name.lower() in _DISTRIBUTIONS:
            install.add(_DISTRIBUTIONS[name.lower()])
        elif _plain(name) in required and not re.match("tensor|tf|sonnet", name):  # Those bring TensorFlow along.
            install.add(_plain(name))
        else:
            unknown.append(name)
    if _DISTRIBUTIONS["gym"] in install:
        install.add("pygame")  # Its classic environments import it even when nothing is drawn.
    if _DISTRIBUTIONS["librosa"] in install:
        install.add(_DISTRIBUTIONS["pkg_resources"])
    return Packages(sorted(install), sorted({"gym", "librosa"} & (imported - local)), unknown)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _keras_version(sources: list[Source], requirement_lines: list[str], release: Release) -> str:
    pins = [re.search(r"(?i)\bkeras\s*[=~]=\s*(\d+)\.(\d+)", line) for line in requirement_lines]
    if pin := next(filter(None, pins), None):
        wanted = (int(pin[1]), int(pin[2]))
        return "1.2.2" if wanted < (2, 0) else "2.2.4" if wanted < (2, 3) else "2.3.1"
    # Keras 2 accepts most of the old keywords, and 2.3 renamed the metrics.
    is_old = release < (1, 0) or (release < (1, 2) and any(_KERAS_1.search(source.code) for source in sources))
    return "1.2.2" if is_old else "2.2.4"
