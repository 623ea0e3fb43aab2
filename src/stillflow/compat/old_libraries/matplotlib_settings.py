"""The settings and styles that matplotlib removed, renamed or became strict about."""

import importlib
from collections.abc import Iterator, MutableMapping
from typing import Any

import matplotlib
from matplotlib import rcsetup

_RENAMED: dict[str, Any] = {"text.fontsize": "font.size", "savefig.extension": "savefig.format"}
_ALWAYS_ON = {"text.latex.unicode", "axes.hold"}


def _as_today(name: str, value: Any) -> dict[Any, Any]:
    if name.endswith(".preamble") and not isinstance(value, str):
        return {name: "\n".join(value)}
    if name == "axes.color_cycle":
        return {"axes.prop_cycle": rcsetup.cycler(color=value)}
    return {} if name in _ALWAYS_ON and value else {_RENAMED.get(name, name): value}


class _Settings(MutableMapping[Any, Any]):
    """A view of `rcParams`."""

    def __setitem__(self, name: str, value: Any) -> None:
        matplotlib.rcParams.update(_as_today(name, value))

    def __getitem__(self, name: Any) -> Any:
        return matplotlib.rcParams[_RENAMED.get(name) or name]

    def __delitem__(self, name: Any) -> None:
        del matplotlib.rcParams[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(matplotlib.rcParams)

    def __len__(self) -> int:
        return len(matplotlib.rcParams)

    def __getattr__(self, name: str) -> Any:
        return getattr(matplotlib.rcParams, name)


rc_params = _Settings()


def rc(group: Any, **options: Any) -> None:
    for prefix in [group] if isinstance(group, str) else group:
        for key, value in options.items():
            for name, setting in _as_today(f"{prefix}.{key}", value).items():
                new_prefix, _, new_key = name.rpartition(".")
                matplotlib.rc(new_prefix, **{new_key: setting})


def _style_today(style: Any) -> Any:
    if isinstance(style, list | tuple):
        return [_style_today(each) for each in style]
    if not isinstance(style, str):
        return style
    renamed = style.replace("seaborn", "seaborn-v0_8", 1)
    return renamed if renamed in importlib.import_module("matplotlib.style").available else style


def use_style(style: Any) -> None:
    importlib.import_module("matplotlib.style").use(_style_today(style))


def style_context(style: Any, after_reset: bool = False) -> Any:
    return importlib.import_module("matplotlib.style").context(_style_today(style), after_reset)
