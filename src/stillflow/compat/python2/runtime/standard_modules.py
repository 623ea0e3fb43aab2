"""The standard library as Python 2 code sees it. Other code in the process keeps the real modules."""

import importlib.util
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

# Each old module, and those that hold its contents now.
RENAMED = {
    "BaseHTTPServer": "http.server",
    "CGIHTTPServer": "http.server",
    "ConfigParser": "configparser",
    "Cookie": "http.cookies",
    "HTMLParser": "html.parser",
    "Queue": "queue",
    "SimpleHTTPServer": "http.server",
    "SimpleXMLRPCServer": "xmlrpc.server",
    "SocketServer": "socketserver",
    "StringIO": "",
    "Tkinter": "tkinter",
    "UserDict": "collections",
    "UserList": "collections",
    "UserString": "collections",
    "__builtin__": "builtins",
    "anydbm": "dbm",
    "cPickle": "pickle",
    "cStringIO": "",
    "commands": "subprocess",
    "cookielib": "http.cookiejar",
    "copy_reg": "copyreg",
    "exceptions": "builtins",
    "future_builtins": "builtins",
    "htmlentitydefs": "html.entities",
    "httplib": "http.client",
    "md5": "",
    "repr": "reprlib",
    "sets": "",
    "thread": "_thread",
    "tkFileDialog": "tkinter.filedialog",
    "tkFont": "tkinter.font",
    "tkMessageBox": "tkinter.messagebox",
    "ttk": "tkinter.ttk",
    "urllib2": "urllib.request urllib.error urllib.parse",
    "urlparse": "urllib.parse",
    "xmlrpclib": "xmlrpc.client",
}

_CHANGED = frozenset(
    {"base64", "binascii", "codecs", "csv", "gzip", "hashlib", "itertools", "json", "math", "operator", "os"}
    | {"os.path", "pickle", "random", "re", "string", "struct", "sys", "types", "urllib", "zlib"}
)

_found: dict[str, ModuleType | None] = {}


def find(name: str, plain_import: Callable[..., ModuleType]) -> ModuleType | None:
    """The old form of a standard module, or None if it has none or the program has a module of that name."""
    if name not in RENAMED and name not in _CHANGED:
        return None
    if name not in _found:
        _found[name] = None if _is_shadowed(name) else _build(name, plain_import)
    return _found[name]


def _is_shadowed(name: str) -> bool:
    if name in sys.modules:
        path = getattr(sys.modules[name], "__file__", None)
    else:
        spec = importlib.util.find_spec(name)
        path = spec.origin if spec and spec.has_location else None
    return path is not None and (name in RENAMED or not path.startswith(os.path.dirname(os.__file__)))


def _build(name: str, plain_import: Callable[..., ModuleType]) -> ModuleType:
    from stillflow.compat.python2.runtime import standard_names

    homes = [plain_import(home, {}, {}, ["__name__"], 0) for home in RENAMED.get(name, name).split()]
    make_names = standard_names.BY_MODULE.get(name)
    return _view(name, homes, make_names(*homes[:1]) if make_names else {})


def _view(name: str, homes: list[ModuleType], old_names: dict[str, Any]) -> ModuleType:
    """A module with the old names, and behind them whatever its homes hold at the time."""

    class View(ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            if attribute == "__all__":
                public = [getattr(home, "__all__", None) or dir(home) for home in homes]
                return [each for names in (*public, old_names) for each in names if not each.startswith("_")]
            for home in homes:
                if (value := getattr(home, attribute, self)) is not self:
                    if callable(value) and name != "sys":  # Kept at hand for hot loops; hooks in `sys` come and go.
                        vars(self)[attribute] = value
                    return value
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")

        def __setattr__(self, attribute: str, value: Any) -> None:
            if attribute in old_names or not homes:
                vars(self)[attribute] = value
            else:
                vars(self).pop(attribute, None)
                setattr(homes[0], attribute, value)

        def __dir__(self) -> list[str]:
            return sorted({*vars(self), *(each for home in homes for each in dir(home))})

    view = View(name)
    vars(view).update(old_names)
    return view
