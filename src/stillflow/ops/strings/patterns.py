"""Ops that match and replace regular expressions."""

import re
from collections.abc import Callable

from stillflow.graph import dtypes
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.conversions import OF_TEXT, map_elements
from stillflow.ops.strings.re2_syntax import compile_pattern

_REFERENCE = re.compile(r"\\(.?)", re.DOTALL)


def _decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _scalar_text(what: str, value: Array) -> bytes:
    if value.ndim:
        raise invalid(f"{what} must be scalar, but received {Shape(value.shape)}")
    return value.item()


def _full_match(input: Array, pattern: bytes) -> Array:
    match = compile_pattern(pattern).fullmatch
    return map_elements(lambda text: match(_decode(text)) is not None, dtypes.bool, input)


def _rewriter(rewrite: str, groups: int) -> Callable[[re.Match[str]], str]:
    """Fills in `\\0` to `\\9`."""
    pieces = _REFERENCE.split(rewrite)
    if len(pieces) == 1:
        return lambda match: rewrite
    for reference in pieces[1::2]:
        if reference != "\\" and reference not in map(str, range(groups + 1)):
            raise invalid(f"Invalid rewrite: {rewrite}, error: \\{reference} is not one of the pattern's groups")
    steps = [int(piece) if at % 2 and piece != "\\" else piece for at, piece in enumerate(pieces)]
    return lambda match: "".join([step if isinstance(step, str) else match[step] or "" for step in steps])


def _replace(input: Array, pattern: bytes, rewrite: bytes, everywhere: bool) -> Array:
    compiled = compile_pattern(pattern)
    rewritten = _rewriter(_decode(rewrite), compiled.groups)

    def replace_all(text: str) -> str:
        # Unlike `re.sub`, RE2 takes no empty match where another ended, and no second match where an empty one is.
        parts: list[str] = []
        copied = position = 0
        while position <= len(text) and (match := compiled.search(text, position)):
            start, end = match.span()
            if end > copied or not parts:
                parts += text[copied:start], rewritten(match)
            copied, position = end, end + (start == end)
        return "".join(parts) + text[copied:]

    replace = replace_all if everywhere else lambda text: compiled.sub(rewritten, text, 1)
    return map_elements(lambda text: replace(_decode(text)).encode(errors="surrogateescape"), dtypes.string, input)


class _WithScalars(Op):
    def shape_rule(self, input: Spec, *scalars: Spec) -> Shape:
        for scalar in scalars:
            scalar.shape.with_rank(0)
        return input.shape


@op("input: string, pattern: string", "output: bool", **OF_TEXT)
class RegexFullMatch(_WithScalars):
    def kernel(self, xp: Namespace, input: Array, pattern: Array) -> Array:
        return _full_match(input, _scalar_text("Pattern", pattern))


@op("input: string", "output: bool", **OF_TEXT)
class StaticRegexFullMatch(_WithScalars):
    pattern: str

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return _full_match(input, self.pattern.encode())


@op("input: string, pattern: string, rewrite: string", "output: string", **OF_TEXT)
class RegexReplace(_WithScalars):
    replace_global: bool = True

    def kernel(self, xp: Namespace, input: Array, pattern: Array, rewrite: Array) -> Array:
        return _replace(input, _scalar_text("Pattern", pattern), _scalar_text("Rewrite", rewrite), self.replace_global)


@op("input: string", "output: string", **OF_TEXT)
class StaticRegexReplace(_WithScalars):
    pattern: str
    rewrite: str
    replace_global: bool = True

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return _replace(input, self.pattern.encode(), self.rewrite.encode(), self.replace_global)
