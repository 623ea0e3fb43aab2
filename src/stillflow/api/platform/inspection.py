"""What `inspect` says of the function under a stack of `decorators`."""

import collections
import functools
import inspect
from collections.abc import Callable
from typing import Any

from stillflow.api.platform.decorators import unwrap

ArgSpec = collections.namedtuple("ArgSpec", "args varargs keywords defaults")


def getfullargspec(obj: Any) -> inspect.FullArgSpec:
    layers, target = unwrap(obj)
    declared = next((layer.decorator_argspec for layer in layers if layer.decorator_argspec is not None), None)
    if declared is None:
        return _as_tensorflows(target) if _is_ours(target) else inspect.getfullargspec(target)
    if len(declared) == len(ArgSpec._fields):
        args, varargs, varkw, defaults = declared
        return inspect.FullArgSpec(args, varargs, varkw, defaults, [], None, {})
    return inspect.FullArgSpec(*declared)


def _is_ours(target: Any) -> bool:
    return inspect.isfunction(target) and target.__module__.startswith("stillflow.")


def _as_tensorflows(function: Any) -> inspect.FullArgSpec:
    """Libraries compare these with their own. TensorFlow's have no annotations, and no keywords of older releases."""
    spec = inspect.getfullargspec(inspect.unwrap(function, stop=lambda each: hasattr(each, "__signature__")))
    return spec._replace(kwonlyargs=[], kwonlydefaults=None, annotations={})


def getargspec(obj: Any) -> ArgSpec:
    if not isinstance(obj, functools.partial):
        return ArgSpec(*getfullargspec(obj)[:4])
    # A keyword that the partial gives stays among the arguments, as a default.
    spec = getargspec(obj.func)
    defaults = dict(zip(reversed(spec.args), reversed(spec.defaults or ()))) | obj.keywords
    args = spec.args[len(obj.args) :]
    optional = [name for name in args if name in defaults]
    if optional != args[len(args) - len(optional) :]:
        raise ValueError(f"Some arguments of {args} have no default value, but follow others that have: {optional}")
    return spec._replace(args=args, defaults=tuple(defaults[name] for name in optional) or None)


def _undecorated(question: Callable[..., Any]) -> Callable[..., Any]:
    return lambda obj, /, *args, **kwargs: question(unwrap(obj)[1], *args, **kwargs)


getcallargs = _undecorated(inspect.getcallargs)
getfile = _undecorated(inspect.getfile)
getsource = _undecorated(inspect.getsource)
getsourcefile = _undecorated(inspect.getsourcefile)
getsourcelines = _undecorated(inspect.getsourcelines)
isbuiltin = _undecorated(inspect.isbuiltin)
isclass = _undecorated(inspect.isclass)
isfunction = _undecorated(inspect.isfunction)
isgenerator = _undecorated(inspect.isgenerator)
ismethod = _undecorated(inspect.ismethod)
isroutine = _undecorated(inspect.isroutine)
