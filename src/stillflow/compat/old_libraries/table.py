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
_changed("random", ".standard_library", "sample randint randrange seed")
_changed("json", ".standard_library", "load=json_load loads=json_loads")
_changed("unittest", ".submodules", "mock")
_changed("urllib", ".submodules", "request error parse")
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
_changed("numpy", ".numpy_names", "histogram reshape percentile quantile nanpercentile nanquantile")
_changed("numpy", ".numpy_names", "meshgrid broadcast_arrays gradient atleast_1d atleast_2d atleast_3d")
_changed("numpy", ".numpy_arrays", "array asarray asanyarray zeros ones empty full eye linspace tile repeat")
_changed("numpy", ".numpy_promotion", "add subtract multiply divide true_divide power maximum minimum clip where")
_changed("numpy", ".numpy_files", "load save savez savez_compressed")
_changed("numpy.random", ".numpy_arrays", "rand randn choice permutation")
_changed("numpy", ".numpy_arrays", "shape size ndim copy mean transpose squeeze take delete split array_split")
_removed("numpy:ndarray numpy:generic", ".numpy_names", "tostring")
_removed("numpy:ndarray", ".numpy_names", "itemset ptp newbyteorder")
_changed("numpy:ndarray", ".numpy_arrays", "reshape=reshape_method")

# SciPy and Pillow
_removed("scipy", ".scipy_names", "misc")
_removed("scipy.misc", ".scipy_misc", "bytescale fromimage imfilter imread imresize imrotate imsave imshow toimage")
_removed("scipy.misc", "scipy.special", "comb factorial factorial2 logsumexp")
_changed("scipy", "numpy", "arange array asarray dot exp log mean ones pi random sqrt zeros interp")
_removed("scipy.ndimage", ".scipy_misc", "imread")
_removed("scipy.integrate", "scipy.integrate", "simps=simpson trapz=trapezoid cumtrapz=cumulative_trapezoid")
_removed("scipy.signal", "scipy.signal.windows", "blackman gaussian hamming hann hanning=hann")
_changed("scipy.stats", ".scipy_names", "mode")
_removed("scipy:spmatrix", ".scipy_names", "A=dense H=adjoint")
_removed("PIL.Image", "PIL.Image", "ANTIALIAS=LANCZOS LINEAR=BILINEAR CUBIC=BICUBIC")
_removed("PIL", "PIL", "PILLOW_VERSION=__version__")
_changed("PIL:Image", ".pillow", "resize")
_removed("PIL:ImageFont PIL:FreeTypeFont", ".pillow", "getsize getoffset")
_removed("PIL:ImageDraw", ".pillow", "textsize multiline_textsize=textsize")

# Libraries that stillflow does not depend on
_changed("yaml", ".pyyaml", "load load_all")
_changed("h5py", ".h5py_names", "File")
_changed("h5py:Dataset", ".h5py_names", "value")
_changed("h5py:HLObject h5py:File", ".h5py_names", "attrs")
_removed("h5py:File", ".h5py_names", "fid")
_changed("builtins:str", ".h5py_names", "decode")
_changed("sklearn.manifold", ".sklearn_names", "TSNE")
_changed("sklearn.preprocessing", ".sklearn_names", "OneHotEncoder")
_changed("sklearn.metrics", ".sklearn_names", "classification_report confusion_matrix roc_curve")
_changed("sklearn.metrics", ".sklearn_names", "f1_score precision_score recall_score")
_changed("sklearn.utils sklearn.utils.class_weight", ".sklearn_names", "compute_class_weight")
_removed("sklearn:CountVectorizer sklearn:DictVectorizer", ".sklearn_names", "get_feature_names")
_removed("pandas:DataFrame pandas:Series", ".pandas_names", "as_matrix ix iteritems get_value set_value applymap")
_changed("pandas:DataFrame pandas:Series", ".pandas_names", "append drop fillna")
_changed("pandas", ".pandas_names", "read_csv read_table")
_removed(
    "networkx",
    ".networkx_names",
    """adj_matrix=adjacency_matrix to_scipy_sparse_matrix to_numpy_matrix from_numpy_matrix
    connected_component_subgraphs read_gpickle write_gpickle""",
)
_removed("networkx", "networkx", "from_scipy_sparse_matrix=from_scipy_sparse_array OrderedGraph=Graph")
_removed("networkx", "networkx", "OrderedDiGraph=DiGraph OrderedMultiDiGraph=MultiDiGraph")
_changed("networkx", ".networkx_names", "adjacency_matrix laplacian_matrix normalized_laplacian_matrix")
_changed("networkx networkx.readwrite.json_graph", ".networkx_names", "node_link_graph")
_changed("networkx:Graph networkx:DiGraph", ".networkx_names", "neighbors")
_removed(
    "networkx:Graph",
    ".networkx_names",
    "node edge nodes_iter edges_iter neighbors_iter adjacency_iter adjacency_list selfloop_edges number_of_selfloops",
)
_changed("matplotlib", ".matplotlib_names", "use")
_changed("matplotlib.pyplot matplotlib.pylab pylab", ".matplotlib_names", "hist subplot axes annotate grid")
_changed("matplotlib matplotlib.pyplot matplotlib.pylab pylab", ".matplotlib_settings", "rc rcParams=rc_params")
_changed("matplotlib.style", ".matplotlib_settings", "use=use_style context=style_context")
_removed("matplotlib.pyplot matplotlib.pylab pylab", ".matplotlib_names", "hold")
_removed("matplotlib:Axes", ".matplotlib_names", "hold=axes_hold")
_changed("matplotlib:Axes", ".matplotlib_names", "annotate=axes_annotate grid=axes_grid")
_removed("matplotlib.cm", ".matplotlib_names", "get_cmap")
_changed("matplotlib:Axes", ".matplotlib_names", "hist=axes_hist set_adjustable")
_changed("matplotlib:FigureBase", ".matplotlib_names", "gca add_subplot")
_removed("matplotlib:Axes", ".matplotlib_names", "set_axis_bgcolor set_color_cycle")
_removed("matplotlib:FigureCanvasBase", ".matplotlib_names", "set_window_title tostring_rgb")

REMOVED_NAMES = frozenset(name for rows in _ROWS.values() for name, row in rows.items() if not row.is_changed)
CHANGED_FUNCTIONS = frozenset(name for owner, rows in _ROWS.items() if ":" not in owner for name in rows)
# NumPy 1 had most of these names, but `from numpy import *` left the built-ins alone.
NOT_IN_NUMPY_STAR = frozenset(
    {"abs", "bool", "complex", "float", "int", "long", "max", "min", "object", "pow", "round", "str", "unicode"}
)


def find(owner: str, name: str) -> Restored | None:
    return _ROWS.get(owner, {}).get(name)


def names_in(module: str) -> Set[str]:
    return _ROWS.get(module, {}).keys()


def methods_of(libraries: Set[str]) -> Set[str]:
    """The method names to look up in code that imports these libraries."""
    if "h5py" in libraries:
        libraries = {*libraries, "builtins"}
    return {name for owner, rows in _ROWS.items() if ":" in owner and owner.split(":")[0] in libraries for name in rows}
