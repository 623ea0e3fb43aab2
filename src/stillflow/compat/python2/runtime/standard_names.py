"""What each standard module had in Python 2 that it lacks, or does differently, now.

Each function takes today's module.
"""

import builtins
import codecs
import collections.abc
import functools
import importlib
import io
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.compat.old_libraries.standard_library import codecs_open, seed
from stillflow.compat.python2.runtime import arithmetic, files, patterns, standard_modules
from stillflow.compat.python2.runtime.byte_strings import ByteString, on_bytes, on_text, to_bytes, to_text
from stillflow.compat.python2.runtime.conversions import join, translate, unicode

Names = dict[str, Any]


def _on_bytes(names: str) -> Callable[[Any], Names]:
    return lambda module: {name: on_bytes(getattr(module, name)) for name in names.split()}


def _base64(base64: Any) -> Names:
    names = _on_bytes("b16decode b16encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode")(base64)
    return names | {"encodestring": on_bytes(base64.encodebytes), "decodestring": on_bytes(base64.decodebytes)}


def _builtin(_: Any) -> Names:
    from stillflow.compat.python2.runtime.namespace import BUILTINS

    return dict(BUILTINS)


def _codecs(_: Any) -> Names:
    def on_buffer(find: Callable[[str], Any]) -> Callable[[str], Any]:
        """The standard streams carried bytes."""
        return lambda encoding: (
            lambda stream, *errors, **options: find(encoding)(
                stream.buffer if isinstance(stream, io.TextIOWrapper) else stream, *errors, **options
            )
        )

    return {"open": codecs_open, "getreader": on_buffer(codecs.getreader), "getwriter": on_buffer(codecs.getwriter)}


def _csv(csv: Any) -> Names:
    class DictReader(csv.DictReader):
        def __init__(self, f: Iterable[Any], *arguments: Any, **options: Any) -> None:
            super().__init__(map(to_text, f), *arguments, **options)

    def reader(lines: Iterable[Any], *dialect: Any, **options: Any) -> Any:
        return csv.reader(map(to_text, lines), *dialect, **{name: to_text(value) for name, value in options.items()})

    return {"reader": reader, "DictReader": DictReader}


def _gzip(gzip: Any) -> Names:
    class GzipFile(files.Stream, gzip.GzipFile):
        as_string = ByteString

    def open_gzip(filename: Any, mode: str = "rb", *arguments: Any, **options: Any) -> Any:
        return (gzip.open if "t" in mode else GzipFile)(filename, mode, *arguments, **options)

    return {"GzipFile": GzipFile, "open": open_gzip}


class _Hash:
    def __init__(self, start: Callable[..., Any], string: Any = b"", **options: Any) -> None:
        self._hash = start(to_bytes(string), **options)

    def update(self, data: Any) -> None:
        self._hash.update(to_bytes(data))

    def copy(self) -> "_Hash":
        return _Hash(lambda _: self._hash.copy())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._hash, name)


def _hashlib(hashlib: Any) -> Names:
    def new(name: str, string: Any = b"") -> _Hash:
        return _Hash(functools.partial(hashlib.new, name), string)

    names = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
    return {"new": new} | {name: functools.partial(_Hash, getattr(hashlib, name)) for name in names}


def _itertools(itertools: Any) -> Names:
    def imap(function: Any, *iterables: Iterable[Any]) -> Any:
        return zip(*iterables) if function is None else map(function, *iterables)

    renamed = {"izip": zip, "izip_longest": itertools.zip_longest, "ifilterfalse": itertools.filterfalse}
    return renamed | {"imap": imap, "ifilter": filter}


def _json(json: Any) -> Names:
    def as_text(value: Any, encoding: str) -> Any:
        if isinstance(value, dict):
            return {as_text(key, encoding): as_text(item, encoding) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [as_text(item, encoding) for item in value]
        return value.decode(encoding) if isinstance(value, bytes) else value

    def dumps(obj: Any, **options: Any) -> Any:
        encoding = options.pop("encoding", "utf-8")
        try:
            return json.dumps(obj, **options)
        except TypeError:
            return json.dumps(as_text(obj, encoding), **options)

    def loads(s: Any, encoding: str | None = None, **options: Any) -> Any:
        return json.loads(codecs.decode(s, encoding or "utf-8") if isinstance(s, bytes) else s, **options)

    return {
        "dumps": dumps,
        "dump": lambda obj, fp, **options: files.write(fp, dumps(obj, **options)),
        "loads": loads,
        "load": lambda fp, *encoding, **options: loads(fp.read(), *encoding, **options),
    }


def _md5() -> Names:
    return dict.fromkeys(("md5", "new"), _hashlib(importlib.import_module("hashlib"))["md5"])


def _operator(_: Any) -> Names:
    return {"div": arithmetic.divide, "idiv": arithmetic.divide_in_place}


def _os(_: Any) -> Names:
    return {
        "path": standard_modules.find("os.path", builtins.__import__),
        "getcwdu": os.getcwd,
        "fdopen": files.open_file,
    }


def _pickle(pickle: Any) -> Names:
    from stillflow.compat.python2.runtime import pickles

    return {"load": pickles.load, "loads": pickles.loads, "dumps": _returning_bytes(pickle.dumps)}


def _returning_bytes(function: Callable[..., bytes]) -> Callable[..., ByteString]:
    return lambda *arguments, **options: ByteString(function(*arguments, **options))


def _random(random: Any) -> Names:
    class Random(random.Random):
        """Draws integers as Python 2 did, so that a seed gives the same shuffles and samples."""

        def _randbelow(self, limit: int) -> int:
            return int(self.random() * limit if limit < 2**53 else super()._randbelow(limit))

        def randrange(self, *bounds: Any, **named: Any) -> Any:
            whole = (int(bound) if isinstance(bound, float) and bound.is_integer() else bound for bound in bounds)
            return super().randrange(*whole, **named)

        def sample(self, population: Any, k: int) -> Any:
            unordered = isinstance(population, collections.abc.Set | dict) or hasattr(population, "__array__")
            return super().sample(list(population) if unordered else population, k)

        def shuffle(self, x: Any, random: Callable[[], float] | None = None) -> None:
            if random is None:
                super().shuffle(x)
            else:
                drawing_from(random).shuffle(x)

    def drawing_from(draw: Callable[[], float]) -> Any:
        generator: Any = Random(0)
        generator.random, generator.getrandbits = draw, random.getrandbits
        return generator

    shared = drawing_from(random.random)
    return {"Random": Random, "seed": seed} | {
        name: getattr(shared, name) for name in ["choice", "randint", "randrange", "sample", "shuffle"]
    }


def _re(re: Any) -> Names:
    return {"compile": patterns.compile_pattern} | {name: patterns.function(name) for name in patterns.METHODS}


def _string(string: Any) -> Names:
    methods = "capitalize center count expandtabs find index ljust lower lstrip replace rfind rindex rjust rsplit"
    methods += " rstrip split strip swapcase upper"
    return {name: on_text(getattr(str, name)) for name in methods.split()} | {
        "letters": string.ascii_letters,
        "lowercase": string.ascii_lowercase,
        "uppercase": string.ascii_uppercase,
        "atoi": int,
        "atol": int,
        "atof": float,
        "zfill": lambda value, width: str(value).zfill(width),
        "join": lambda words, sep=" ": join(sep, words),
        "maketrans": on_bytes(bytes.maketrans),
        "translate": on_text(lambda text, table, deletions="": translate(text, table and to_bytes(table), deletions)),
    }


def _struct(struct: Any) -> Names:
    class Struct(struct.Struct):
        pack, unpack, unpack_from = map(on_bytes, (struct.Struct.pack, struct.Struct.unpack, struct.Struct.unpack_from))

    return _on_bytes("pack unpack unpack_from")(struct) | {"Struct": Struct}


def _set_default_encoding(encoding: str) -> None:
    if codecs.lookup(encoding).name not in ("utf-8", "ascii"):
        raise ValueError(f"stillflow always converts between str and unicode as UTF-8, and cannot use {encoding}")


def _sys(_: Any) -> Names:
    return {"maxint": sys.maxsize, "setdefaultencoding": _set_default_encoding}


def _types(types: Any) -> Names:
    kinds = {"Boolean": bool, "Class": type, "Complex": complex, "Dict": dict, "Dictionary": dict, "File": files.file}
    kinds |= {"Float": float, "Int": int, "List": list, "Long": int, "Object": object, "Slice": slice, "String": str}
    kinds |= {"Tuple": tuple, "Type": type, "Unicode": unicode, "XRange": range}

    def bind(function: Any, instance: Any, cls: type | None = None) -> Any:
        return function if instance is None else types.MethodType(function, instance)

    class MethodKind(type):
        __call__ = staticmethod(bind)

        def __instancecheck__(cls, value: Any) -> bool:
            return isinstance(value, types.MethodType)

        def __eq__(cls, other: object) -> bool:
            return other is cls or other is types.MethodType

        __hash__ = type.__hash__

    names: Names = {"StringTypes": (str, bytes), "MethodType": MethodKind("MethodType", (), {})}
    return names | {f"{name}Type": kind for name, kind in kinds.items()}


def _urllib(_: Any) -> Names:
    request, parse = map(importlib.import_module, ("urllib.request", "urllib.parse"))
    from_request = "FancyURLopener URLopener pathname2url url2pathname urlcleanup urlopen urlretrieve"
    from_parse = "quote quote_plus unquote unquote_plus urlencode"
    names = {name: getattr(request, name) for name in from_request.split() if hasattr(request, name)}
    return names | {name: getattr(parse, name) for name in from_parse.split()}


def _user_dict(module: Any) -> Names:
    class DictMixin(collections.abc.MutableMapping[Any, Any]):
        """Subclasses define `keys` where today's define `__iter__` and `__len__`, and may be read-only."""

        def __iter__(self) -> Any:
            return iter(self.keys())

        def __len__(self) -> int:
            return len(self.keys())

        def __repr__(self) -> str:
            return repr(dict(self))

        def __setitem__(self, *_: Any) -> None:
            raise TypeError(f"{type(self).__name__} is read-only")

        __delitem__ = __setitem__

    return {"IterableUserDict": module.UserDict, "DictMixin": DictMixin}


BY_MODULE: dict[str, Callable[..., Names]] = {
    "ConfigParser": lambda module: {"SafeConfigParser": module.ConfigParser},
    "StringIO": lambda: {"StringIO": files.StringIO},
    "UserDict": _user_dict,
    "__builtin__": _builtin,
    "base64": _base64,
    "binascii": _on_bytes("a2b_base64 a2b_hex b2a_base64 b2a_hex hexlify unhexlify"),
    "cPickle": _pickle,
    "cStringIO": lambda: {"StringIO": files.StringIO},
    "codecs": _codecs,
    "csv": _csv,
    "gzip": _gzip,
    "hashlib": _hashlib,
    "itertools": _itertools,
    "json": _json,
    "math": lambda _: {"floor": arithmetic.floor, "ceil": arithmetic.ceil},
    "md5": _md5,
    "operator": _operator,
    "os": _os,
    "os.path": lambda path: {"join": on_text(path.join)},
    "pickle": _pickle,
    "random": _random,
    "re": _re,
    "sets": lambda: {"Set": set, "ImmutableSet": frozenset},
    "string": _string,
    "struct": _struct,
    "sys": _sys,
    "types": _types,
    "urllib": _urllib,
    "zlib": _on_bytes("compress decompress"),
}
