"""Every attribute that old code sees differently. Nothing here is imported until old code reads it.

An owner is a module, or a class written as `top_package:Class`. A source is a module of this package if it starts with
a dot. Lists are separated by whitespace, and `old=ours` renames.
"""

from collections.abc import Set
from typing import NamedTuple


class Restored(NamedTuple):
    target: str
    is_changed: bool


_ROWS: dict[str, dict[str, Restored]] = {}


def _add(owners: str, source: str, names: str, is_changed: bool) -> None:
    module = f"{__package__}{source}" if source.startswith(".") else source
    for entry in names.split():
        old, _, ours = entry.partition("=")
        for owner in owners.split():
            _ROWS.setdefault(owner, {})[old] = Restored(f"{module}:{ours or old}", is_changed)


def _removed(owners: str, source: str, names: str) -> None:
    """Names that are used only if the installed library lacks them."""
    _add(owners, source, names, False)


def _changed(owners: str, source: str, names: str) -> None:
    """Names that the library may still have, or that are too common to look up in code that does not import it."""
    _add(owners, source, names, True)


# The standard library
_removed(
    "collections",
    "collections.abc",
    """Awaitable Callable Collection Container Coroutine Generator Hashable ItemsView Iterable Iterator KeysView Mapping
    MappingView MutableMapping MutableSequence MutableSet Reversible Sequence Set Sized ValuesView""",
)
_removed("inspect", ".standard_library", "getargspec ArgSpec")
_removed("time", "time", "clock=process_time")
_removed("fractions", ".standard_library", "gcd")
_removed("base64", "base64", "encodestring=encodebytes decodestring=decodebytes")
_removed("configparser", "configparser", "SafeConfigParser=ConfigParser")
_removed("threading:Thread", "threading", "isAlive=Thread.is_alive")
_removed("array:array", "array", "tostring=array.tobytes fromstring=array.frombytes")
_removed("xml:Element", ".standard_library", "getchildren getiterator")
_changed("random", ".standard_library", "sample randint randrange")
_changed("io", ".standard_library", "open")
_changed("codecs", ".standard_library", "open=codecs_open")
_changed("imp", "stillflow.compat.old_code.dynamic", "load_source")
_changed("imp", ".imp", "load_module")
_changed("importlib.util", "stillflow.compat.old_code.dynamic", "spec_from_file_location")
_changed("importlib.machinery", "stillflow.compat.old_code.loader", "SourceFileLoader=OldCodeLoader")
_changed("pickle _pickle", ".pickles", "load loads")

# NumPy
_removed("numpy", "builtins", "float int complex object str unicode=str")
_changed("numpy", "builtins", "bool long=int")
_removed(
    "numpy",
    "numpy",
    """float_=float64 complex_=complex128 cfloat=complex128 singlecomplex=complex64 longfloat=longdouble string_=bytes_
    unicode_=str_ bool8=bool_ int0=intp uint0=uintp object0=object_ Inf=inf Infinity=inf infty=inf PINF=inf NaN=nan
    NAN=nan product=prod cumproduct=cumprod alltrue=all sometrue=any round_=round mat=asmatrix row_stack=vstack
    trapz=trapezoid rank=ndim ComplexWarning=exceptions.ComplexWarning RankWarning=exceptions.RankWarning
    VisibleDeprecationWarning=exceptions.VisibleDeprecationWarning AxisError=exceptions.AxisError""",
)
_removed("numpy", ".numpy_names", "NINF PZERO NZERO math warnings asscalar asfarray alen in1d msort cast sctypes")
_removed("numpy", ".numpy_names", "issubsctype issubclass_ find_common_type")
_removed("numpy.lib", "numpy", "pad")
_changed("numpy", ".numpy_names", "fromstring set_printoptions stack vstack hstack dstack column_stack sum")
_changed("numpy", ".numpy_names", "histogram reshape")
_changed("numpy", ".numpy_arrays", "array asarray asanyarray zeros ones empty full eye linspace tile repeat")
_changed("numpy", ".numpy_promotion", "add subtract multiply divide true_divide power maximum minimum clip where")
_changed("numpy", ".numpy_files", "load save savez savez_compressed")
_changed("numpy.random", ".numpy_arrays", "rand randn permutation")
_removed("numpy:ndarray numpy:generic", ".numpy_names", "tostring")
_removed("numpy:ndarray", ".numpy_names", "itemset ptp newbyteorder")
_changed("numpy:ndarray", ".numpy_arrays", "reshape=reshape_method")
#MORE

REMOVED_NAMES = frozenset(name for rows in _ROWS.values() for name, row in rows.items() if not row.is_changed)
CHANGED_FUNCTIONS = frozenset(name for owner, rows in _ROWS.items() if ":" not in owner for name in rows)
# `from numpy import *` replaces these built-ins only since NumPy 2.
BUILTINS_THAT_NUMPY_KEPT = frozenset({"abs", "bool", "max", "min", "pow", "round", "long", "unicode", "str", "object"})


def find(owner: str, name: str) -> Restored | None:
    return _ROWS.get(owner, {}).get(name)


def names_in(module: str) -> Set[str]:
    return _ROWS.get(module, {}).keys()


def methods_of(libraries: Set[str]) -> Set[str]:
    return {name for owner, rows in _ROWS.items() if ":" in owner and owner.split(":")[0] in libraries for name in rows}
