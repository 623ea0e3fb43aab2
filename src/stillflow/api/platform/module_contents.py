"""A module's public names, as `@@name` lines of docstrings list them."""

import re
import sys
from collections.abc import Iterable
from types import ModuleType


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
        del contents[name]
