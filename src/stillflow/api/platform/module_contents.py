"""A module's public names, as `@@name` lines of docstrings list them."""

import pkgutil
import re
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

_removed: dict[str, Any] = {}


def make_all(module_name: str, doc_string_modules: Iterable[ModuleType] | None = None) -> list[str]:
    module = sys.modules[module_name]
    text = "\n".join(each.__doc__ or "" for each in ([module] if doc_string_modules is None else doc_string_modules))
    return [name for name in dict.fromkeys(re.findall(r"(?m)^@@(\w+)$", text)) if hasattr(module, name)]


def remove_undocumented(
    module_name: str,
    allowed_exception_list: Iterable[str] | None = None,
    doc_string_modules: Iterable[ModuleType] | None = None,
) -> None:
    kept = {*make_all(module_name, doc_string_modules), *(allowed_exception_list or ())}
    contents = vars(sys.modules[module_name])
    for name in [name for name in contents if name not in kept and not name.startswith("_")]:
        _removed[f"{module_name}.{name}"] = contents.pop(name)


def reveal_undocumented(symbol_name: str, target_module: ModuleType | None = None) -> None:
    """Puts a name that was removed back into its module, or into another."""
    home, _, name = symbol_name.rpartition(".")
    value = _removed[symbol_name] if symbol_name in _removed else pkgutil.resolve_name(f"{home}:{name}")
    setattr(target_module or sys.modules[home], name, value)
