"""What a file shows of the Python that it was written for."""

import ast
import re
from collections.abc import Iterator

from stillflow.compat.detection.clues import Place, PythonClue, Sign
from stillflow.compat.detection.outline import dotted
from stillflow.compat.detection.sources import Source

PYTHON2_MODULES = frozenset(
    """BaseHTTPServer ConfigParser Cookie HTMLParser Queue SimpleHTTPServer SocketServer StringIO Tkinter UserDict
    __builtin__ cPickle cStringIO commands cookielib copy_reg httplib thread tkFileDialog urllib2 urlparse
    xmlrpclib""".split()  # noqa: SIM905
)
_PYTHON3_MODULES = """_pickle _thread asyncio configparser dataclasses http.client http.server pathlib queue
    socketserver tkinter urllib.error urllib.parse urllib.request"""
_MODULES = dict.fromkeys(PYTHON2_MODULES, 2) | dict.fromkeys(_PYTHON3_MODULES.split(), 3)
_PYTHON2_BUILTINS = {"basestring", "execfile", "raw_input", "reduce", "unichr", "unicode", "xrange"}
_PYTHON2_METHODS = {"has_key", "iteritems", "iterkeys", "itervalues"}
_PYTHON2_FUNCTIONS = re.compile(r"itertools\.i(zip|map|filter)\w*|sys\.maxint|urllib\.url(retrieve|open)")
_PYTHON3_NODES: dict[type[ast.AST], str] = {
    ast.JoinedStr: "an f-string",
    ast.AnnAssign: "an annotation",
    ast.AsyncFunctionDef: "async def",
    ast.NamedExpr: "the := operator",
    ast.Nonlocal: "nonlocal",
    ast.YieldFrom: "yield from",
}
# Not `placeholder`, `get_variable` or `zeros`, which put up with a whole float.
_TAKES_SIZES = {"reshape", "truncated_normal", "random_normal", "random_uniform"}


def read(source: Source) -> list[PythonClue]:
    if source.python2_line is not None:
        return [PythonClue("Python 2 syntax", Place(source.path, source.python2_line), 2, Sign.SYNTAX)]
    clues = [PythonClue(what, source.at(node), 3, Sign.SYNTAX) for what, node in _python3_syntax(source)]
    clues += [PythonClue(what, source.at(node), python, Sign.USE) for what, node, python in _uses(source)]
    for found in source.imports():
        if not found.level and found.module in _MODULES:
            place = Place(source.path, found.line)
            clues.append(PythonClue(f"import {found.module}", place, _MODULES[found.module], Sign.USE))
    if shebang := re.match(rb"#!.*python([23])", source.code):
        clues.append(PythonClue("the #! line", Place(source.path, 1), int(shebang[1]), Sign.STATED))
    if source.kernel_python:
        clues.append(PythonClue("the kernel", Place(source.path), source.kernel_python, Sign.STATED))
    return list({clue.what: clue for clue in reversed(clues)}.values())[::-1]


def ambiguous_division(source: Source) -> Place | None:
    """The first `/` that may have two integers, and so may mean something else in Python 2."""
    if "division" not in _futures(source):
        for node in source.outline.plain(ast.BinOp):
            if isinstance(node.op, ast.Div) and not _is_float(node):
                return source.at(node)
    return None


def _futures(source: Source) -> set[str]:
    return {name for found in source.imports() if found.module == "__future__" for name in found.names}


def _python3_syntax(source: Source) -> Iterator[tuple[str, ast.AST]]:
    every = source.outline.every
    for kind, what in _PYTHON3_NODES.items():
        yield from ((what, node) for node in every(kind))
    yield from (("the @ operator", node) for node in every(ast.BinOp) if isinstance(node.op, ast.MatMult))
    yield from (("an annotation", node) for node in every(ast.arg) if node.annotation)
    yield from (("an annotation", node) for node in every(ast.FunctionDef) if node.returns)
    yield from (("a keyword-only parameter", node) for node in every(ast.FunctionDef) if node.args.kwonlyargs)
    yield from (("raise ... from", node) for node in every(ast.Raise) if node.cause)
    for display in [node.elts for node in every(ast.List)] + [node.elts for node in every(ast.Tuple)]:
        yield from (("unpacking with *", node) for node in display if isinstance(node, ast.Starred))
    if "print_function" not in _futures(source):
        yield from (("print with keywords", n) for n in every(ast.Call) if n.keywords and dotted(n.func) == "print")


def _uses(source: Source) -> Iterator[tuple[str, ast.AST, int]]:
    outline = source.outline
    bound = {node.id for node in outline.every(ast.Name) if isinstance(node.ctx, ast.Store)}
    bound |= {node.asname or node.name for node in outline.every(ast.alias)}
    bound |= {node.name for node in outline.every(ast.FunctionDef)} | {node.arg for node in outline.every(ast.arg)}
    if any("*" in found.names and re.match("six|past|functools", found.module) for found in source.imports()):
        bound |= _PYTHON2_BUILTINS
    absent = _PYTHON2_BUILTINS - bound
    yield from ((node.id, node, 2) for node in outline.plain(ast.Name) if node.id in absent)
    for node in outline.plain(ast.Attribute):
        if _PYTHON2_FUNCTIONS.fullmatch(dotted(node)):
            yield dotted(node), node, 2
    for call in outline.plain(ast.Call):
        method = getattr(call.func, "attr", None)
        # `six.iteritems(d)` takes an argument, and pandas had the method on Python 3 too.
        if method in _PYTHON2_METHODS and bool(call.args) == (method == "has_key") and b"pandas" not in source.code:
            yield f".{method}()", call, 2
        elif dotted(call.func) == "super" and not call.args:
            yield "super()", call, 3
        elif any(keyword.arg == "exist_ok" for keyword in call.keywords):
            yield "exist_ok=", call, 3
        elif dotted(call.func) in {"open", "pickle.load"} - bound and any(k.arg == "encoding" for k in call.keywords):
            yield "encoding=", call, 3
    for sequence in [*(node.value for node in outline.plain(ast.Subscript)), *_measured(source)]:
        if isinstance(sequence, ast.Call) and dotted(sequence.func) in {"map", "filter", "zip"} - bound:
            yield f"{dotted(sequence.func)}() used as a list", sequence, 2
    if "division" not in _futures(source):
        yield from (("`/` where an integer is needed", node, 2) for node in _integer_divisions(source))


def _measured(source: Source) -> list[ast.expr]:
    return [call.args[0] for call in source.outline.plain(ast.Call) if call.args and dotted(call.func) == "len"]


def _integer_divisions(source: Source) -> Iterator[ast.AST]:
    """Divisions whose result is used as a count, an index or a size, directly or through a variable."""
    outline = source.outline
    values: dict[str, list[ast.expr]] = {}
    for assignment in outline.every(ast.Assign):
        values.setdefault(dotted(assignment.targets[0]), []).append(assignment.value)
    quotients = {name for name, assigned in values.items() if name and all(map(_is_quotient, assigned))}
    pending: list[ast.AST] = [node.slice for node in outline.plain(ast.Subscript) if isinstance(node.slice, ast.Slice)]
    for call in outline.plain(ast.Call):
        if dotted(call.func) == "range":
            pending += call.args
        elif getattr(call.func, "attr", None) in _TAKES_SIZES:
            pending += [argument for argument in call.args if isinstance(argument, ast.List | ast.Tuple)]
    while pending:
        node = pending.pop()
        if _is_quotient(node) or dotted(node) in quotients:
            yield node
        elif isinstance(node, ast.BinOp | ast.UnaryOp | ast.List | ast.Tuple | ast.Slice):
            pending += ast.iter_child_nodes(node)


def _is_quotient(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and not _is_float(node)


def _is_float(division: ast.BinOp) -> bool:
    return any(
        isinstance(getattr(side, "value", None), float) or (isinstance(side, ast.Call) and "float" in dotted(side.func))
        for side in (division.left, division.right)
    )
