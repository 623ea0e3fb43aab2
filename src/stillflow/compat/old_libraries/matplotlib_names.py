"""Calls and keywords that matplotlib removed."""

import importlib
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib import rcsetup

from stillflow.compat.old_libraries.numpy_arrays import whole

_use = matplotlib.use
_RENAMED = {"normed": "density", "axisbg": "facecolor", "s": "text", "b": "visible"}


def _with_old_keywords(function: Callable[..., Any], takes_grid: bool = False) -> Callable[..., Any]:
    def lenient(*arguments: Any, **options: Any) -> Any:
        if takes_grid:  # Rows and columns were often computed with `/` or `ceil`.
            arguments = whole(arguments)
            arguments = tuple(int(part) if isinstance(part, str) and part.isdigit() else part for part in arguments)
        return function(*arguments, **{_RENAMED.get(name, name): value for name, value in options.items()})

    return lenient


def __getattr__(name: str) -> Any:
    """Functions of pyplot, which must not be imported before the program has chosen a backend."""
    if name not in ("hist", "subplot", "axes", "annotate", "grid"):
        raise AttributeError(name)
    return _with_old_keywords(getattr(importlib.import_module("matplotlib.pyplot"), name), name == "subplot")


axes_hist = _with_old_keywords(lambda axes, *arguments, **options: axes.hist(*arguments, **options))
axes_annotate = _with_old_keywords(lambda axes, *arguments, **options: axes.annotate(*arguments, **options))
axes_grid = _with_old_keywords(lambda axes, *arguments, **options: axes.grid(*arguments, **options))
add_subplot = _with_old_keywords(lambda figure, *arguments, **options: figure.add_subplot(*arguments, **options), True)


def use(backend: str, warn: bool = False, force: bool = True) -> None:
    """`warn` was about a switch that came too late to work, and today every switch works."""
    _use(backend, force=force)


def hold(b: bool | None = None) -> None:
    if not b:
        raise NotImplementedError("Only hold(True) is restored: clear the axes with cla() before each plot instead")


def axes_hold(axes: Any, b: bool | None = None) -> None:
    hold(b)


def gca(figure: Any, **options: Any) -> Any:
    if not options or (figure.axes and options == {"projection": figure.gca().name}):
        return figure.gca()
    return figure.add_subplot(**options)


def get_cmap(name: Any = None, lut: int | None = None) -> Any:
    colormap = matplotlib.colormaps.get_cmap(name)
    return colormap if lut is None else colormap.resampled(lut)


def set_axis_bgcolor(axes: Any, color: Any) -> None:
    axes.set_facecolor(color)


def set_color_cycle(axes: Any, colors: Any) -> None:
    axes.set_prop_cycle(None if colors is None else rcsetup.cycler(color=colors))


def set_adjustable(axes: Any, adjustable: str, share: bool = False) -> None:
    axes.set_adjustable("box" if adjustable == "box-forced" else adjustable, share)


def set_window_title(canvas: Any, title: str) -> None:
    if canvas.manager is not None:
        canvas.manager.set_window_title(title)


def tostring_rgb(canvas: Any) -> bytes:
    return np.asarray(canvas.buffer_rgba())[..., :3].tobytes()
