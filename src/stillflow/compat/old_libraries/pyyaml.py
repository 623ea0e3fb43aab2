"""`yaml.load` needed no loader before PyYAML 6, and built any Python object before 5.1."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

import yaml

from stillflow.compat.old_code import settings
from stillflow.formats.plain_pickles import UnsafeLoadError, plain_maker

_load, _load_all = yaml.load, yaml.load_all
_PYTHON = "tag:yaml.org,2002:python/"


def _refuse(loader: Any, suffix: str, node: yaml.Node) -> None:
    raise UnsafeLoadError(f"The YAML in {node.start_mark.name}", f"!!python/{suffix}, line {node.start_mark.line + 1}")


def _numpy_value(loader: Any, suffix: str, node: yaml.Node) -> Any:
    """An array, a scalar or a dtype, which `yaml.dump` writes as the steps of its pickle."""
    module, _, name = f"numpy.{suffix}".rpartition(".")
    if (make := plain_maker(module, name)) is None:
        _refuse(loader, node.tag.removeprefix(_PYTHON), node)
    if isinstance(node, yaml.SequenceNode):
        return make(*loader.construct_sequence(node, deep=True))
    steps = loader.construct_mapping(node, deep=True)
    value = make(*steps.get("args", ()))
    if "state" in steps:
        value.__setstate__(steps["state"])
    return value


def _ordered_dict(loader: Any, node: yaml.Node) -> OrderedDict[Any, Any]:
    if isinstance(node, yaml.MappingNode):
        return OrderedDict(loader.construct_mapping(node, deep=True).get("dictitems", {}))
    return OrderedDict(*loader.construct_sequence(node, deep=True))


def _default_loader() -> Any:
    if settings.get().allow_unsafe_loads:
        return yaml.UnsafeLoader

    # Made for each load, since `yaml.add_constructor` registers a program's own tags with `FullLoader`.
    class PlainLoader(yaml.FullLoader):
        yaml_multi_constructors = {
            prefix: build
            for prefix, build in yaml.FullLoader.yaml_multi_constructors.items()
            if not str(prefix).startswith(_PYTHON)
        } | {f"{_PYTHON}object/apply:numpy.": _numpy_value, _PYTHON: _refuse}

    PlainLoader.add_constructor(f"{_PYTHON}object/apply:collections.OrderedDict", _ordered_dict)
    PlainLoader.add_constructor(f"{_PYTHON}name:numpy.ndarray", lambda *_: plain_maker("numpy", "ndarray"))
    return PlainLoader


def load(stream: Any, Loader: Any = None) -> Any:
    return _load(stream, Loader or _default_loader())


def load_all(stream: Any, Loader: Any = None) -> Iterator[Any]:
    return _load_all(stream, Loader or _default_loader())
