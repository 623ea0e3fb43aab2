"""TensorFlow 0.x and 1.x graph mode, written anew."""

import sys

from stillflow.version import __version__

__all__ = ["__version__", "install"]


def install(tf: str | None = None) -> None:
    """Makes `import tensorflow` give stillflow, here and in the Python processes that this one starts.

    `tf` is the release that the program was written for, such as "1.4". Calling this again is harmless, and
    changes the release only if it names one. In Jupyter, the cells that follow also get the libraries of their day.
    """
    from stillflow.compat import horovod_finder, inheritance, moved_modules, tensorflow_finder

    tensorflow_finder.refuse_another_tensorflow()
    if tf is not None:
        from stillflow.graph import releases

        releases.choose(tf)
    tensorflow_finder.install()
    horovod_finder.install()
    moved_modules.install()
    inheritance.pass_on(tf)
    if shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
        from stillflow.compat import jupyter

        jupyter.install(shell)
