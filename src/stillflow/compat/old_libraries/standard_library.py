"""What Python 3.7's standard library had."""

import builtins
import collections
import random
from collections.abc import Set
from typing import Any

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def getargspec(func: Any) -> ArgSpec:
    import inspect

    spec = inspect.getfullargspec(func)
    if spec.kwonlyargs and not _is_ours(func):  # Ours stand for functions that had neither of these.
        raise ValueError("Function has keyword-only parameters or annotations, use getfullargspec()")
    return ArgSpec(spec.args, spec.varargs, spec.varkw, spec.defaults)


def _is_ours(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("stillflow.")


def gcd(a: Any, b: Any) -> Any:
    """Unlike `math.gcd`, it takes any numbers, and the result has the sign of `b`."""
    while b:
        a, b = b, a % b
    return a


def _without_universal(mode: str) -> str:
    if "U" not in mode:
        return mode
    return mode.replace("U", "") if "r" in mode else mode.replace("U", "r")


def open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    return builtins.open(file, _without_universal(mode), *arguments, **options)


def codecs_open(filename: str, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    import codecs

    return codecs.open(filename, _without_universal(mode), *arguments, **options)


def sample(population: Any, k: int, **options: Any) -> list[Any]:
    return random.sample(tuple(population) if isinstance(population, Set) else population, k, **options)


def _whole(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number


def randint(a: Any, b: Any) -> int:
    return random.randint(_whole(a), _whole(b))


def randrange(start: Any, stop: Any = None, step: Any = 1) -> int:
    return random.randrange(_whole(start), _whole(stop), _whole(step))


def seed(a: Any = None, version: int = 2) -> None:
    """Anything with a hash was a seed, such as a NumPy integer or the time."""
    is_taken = a is None or isinstance(a, int | float | str | bytes | bytearray)
    random.seed(a if is_taken else hash(a) % 2**64, version)


def json_load(fp: Any, *, encoding: str | None = None, **options: Any) -> Any:
    return json_loads(fp.read(), **options)


def json_loads(s: Any, *, encoding: str | None = None, **options: Any) -> Any:
    """Python 3 never used `encoding`."""
    import json

    return json.loads(s, **options)


def getchildren(element: Any) -> list[Any]:
    return list(element)


def getiterator(element: Any, tag: str | None = None) -> list[Any]:
    return list(element.iter(tag))
