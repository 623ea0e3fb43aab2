"""Reads a pattern in RE2's syntax, and compiles one with the same meaning for Python's `re`."""

import functools
import itertools
import re
import sys
import unicodedata

from stillflow.graph.errors import NotInStillflowError, invalid

Ranges = list[tuple[int, int]]

# Each is a run of pairs: the first and the last character of a range.
_NAMED = {
    "alnum": "09AZaz", "alpha": "AZaz", "ascii": "\0\x7f", "blank": "\t\t  ", "cntrl": "\0\x1f\x7f\x7f",
    "digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ",
    "upper": "AZ", "word": "09AZ__az", "xdigit": "09AFaf",
}  # fmt: skip
_PERL = {"d": _NAMED["digit"], "s": "\t\n\f\r  ", "w": _NAMED["word"]}
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v"))
_ANCHORS = {r"\A": r"\A", r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?a:(?!\b))"}
_SURROGATES = 0xD800, 0xDFFF  # They stand for bytes that are not UTF-8, which no class matches.
_MOST_REPEATS = 1000

_ESCAPE = r"\\(?:[pP]\{[^}]*\}|[pP].|x\{[\da-fA-F]+\}|x[\da-fA-F]{2}|0[0-7]{0,2}|[1-7][0-7]{1,2}|.|\Z)"
_MEMBER = rf"\[:\^?[a-z]+:\]|{_ESCAPE}"
_TOKEN = re.compile(
    rf"""\\Q(?P<quoted>.*?)(?:\\E|\Z)
    | \[(?P<negated>\^?+)(?P<members>\]?+(?:{_MEMBER}|[^\]\\])*+)\]
    | \(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]+))?(?P<flags>[:)])
    | (?P<group>\((?:\?P<\w+>|(?!\?)))
    | (?P<repeat>[*+?]|\{{\d+(?:,\d*)?\}})(?P<lazy>\??)
    | \(\?.? | {_ESCAPE} | .""",
    re.VERBOSE | re.DOTALL,
)
_CLASS_ITEM = re.compile(rf"({_MEMBER}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)


@functools.lru_cache(256)
def compile_pattern(pattern: bytes) -> re.Pattern[str]:
    """The result matches text that was decoded with "surrogateescape"."""
    try:
        return re.compile(_translate(pattern.decode()))
    except (ValueError, re.error) as error:
        reason = error.msg if isinstance(error, re.error) else error
        raise invalid(f"Invalid pattern: {pattern.decode(errors='replace')}, error: {reason}") from None


def _translate(pattern: str) -> str:
    """Flags are applied to each atom, since Python takes none in the middle of a group."""
    parts = []
    scopes: list[set[str]] = [set()]
    after_repeat = False
    for token in _TOKEN.finditer(pattern):
        flags = scopes[-1]
        if token["repeat"]:
            if after_repeat or any(int(count) > _MOST_REPEATS for count in re.findall(r"\d+", token[0])):
                raise ValueError(f"bad repetition operator: {token[0]}")
            parts.append(token["repeat"] + "?" * (bool(token["lazy"]) != ("U" in flags)))
        elif token["flags"]:
            changed = flags.union(token["on"]).difference(token["off"] or "")
            scopes[-1:] = [flags, changed] if token["flags"] == ":" else [changed]
            parts.append("(?:" if token["flags"] == ":" else "")
        elif token["group"]:
            scopes.append(flags)
            parts.append("(")
        elif token[0] == ")":
            scopes = scopes[:-1] or scopes
            parts.append(")")
        else:
            parts.append(_atom(token, flags))
        after_repeat = bool(token["repeat"])
    return "".join(parts)


def _atom(token: re.Match[str], flags: set[str]) -> str:
    text = token[0]
    if text.startswith("(?"):
        raise ValueError(f"invalid perl operator: {text}")
    if text == "[":
        raise ValueError("missing ]")
    if text == "|":
        return text
    if text in ("^", "$"):
        return f"(?m:{text})" if "m" in flags else r"(?:\A)" if text == "^" else r"(?:\Z)"
    if text in _ANCHORS:
        return f"(?:{_ANCHORS[text]})"
    if text == ".":
        return _class([] if "s" in flags else [(10, 10)], negated=True)
    if token["quoted"] is not None:
        atoms = list(map(re.escape, token["quoted"]))
    elif token["members"] is not None:
        atoms = [_class(_members(token["members"]), bool(token["negated"]))]
    else:
        atoms = [_class(_ranges(text), negated=False)]
    return "".join(f"(?i:{atom})" if "i" in flags else atom for atom in atoms)


def _class(ranges: Ranges, negated: bool) -> str:
    listed = [*ranges, _SURROGATES] if negated else ranges
    members = (f"\\U{low:08x}" + (f"-\\U{high:08x}" if high > low else "") for low, high in listed)
    return f"[{'^' * negated}{''.join(members)}]"


def _members(text: str) -> Ranges:
    found = []
    while item := _CLASS_ITEM.match(text):
        first = _ranges(item[1])
        if item[2] and len(first) == 1 and first[0][0] == first[0][1]:
            low, (high, end) = first[0][0], _ranges(item[2])[0]
            if high < low or high != end:
                raise ValueError(f"invalid character class range: {item[0]}")
            found.append((low, high))
            text = text[item.end() :]
        else:
            found += first
            text = text[item.end(1) :]
    return found


def _ranges(item: str) -> Ranges:
    """What one character, escape or named class stands for."""
    if item.startswith("[:"):
        if (name := item.strip("[:^]")) not in _NAMED:
            raise ValueError(f"invalid character class range: {item}")
        return _inverted_if("^" in item, _pairs(_NAMED[name]))
    letter = item[1:2]
    if letter.lower() in _PERL:
        return _inverted_if(letter.isupper(), _pairs(_PERL[letter.lower()]))
    if letter in ("p", "P") and len(item) > 2:
        return _inverted_if((letter == "P") != ("^" in item), _category(item[2:].strip("{^}")))
    return [(_code_point(item),) * 2]


def _code_point(item: str) -> int:
    escaped = item[1:]
    if not item.startswith("\\"):
        return ord(item)
    if escaped == "C":
        raise NotInStillflowError(r"`\C`, one byte of a character, in a regular expression")
    if len(escaped) > 1 or escaped == "0":
        return int(escaped.strip("x{}"), 16 if escaped[0] == "x" else 8)
    if escaped not in _CONTROLS and (not escaped or escaped.isalnum() or not escaped.isascii()):
        raise ValueError(f"invalid escape sequence: {item}")
    return ord(_CONTROLS.get(escaped, escaped))


def _pairs(ends: str) -> Ranges:
    return list(zip(map(ord, ends[::2]), map(ord, ends[1::2])))


def _inverted_if(invert: bool, ranges: Ranges) -> Ranges:
    if not invert:
        return ranges
    edges = [(-1, -1), *sorted([*ranges, _SURROGATES]), (sys.maxunicode + 1, 0)]
    return [(end + 1, start - 1) for (_, end), (start, _) in itertools.pairwise(edges) if start > end + 1]


def _category(name: str) -> Ranges:
    if name == "Any":
        return _inverted_if(True, [])
    ranges = [(low, high) for kind, low, high in _category_runs() if name in (kind, kind[0])]
    if not ranges:
        raise NotInStillflowError(f"`\\p{{{name}}}` in a regular expression; it knows general categories, not scripts")
    return ranges


@functools.cache
def _category_runs() -> list[tuple[str, int, int]]:
    runs, start = [], 0
    for kind, run in itertools.groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        stop = start + len(list(run))
        runs.append((kind, start, stop - 1))
        start = stop
    return [run for run in runs if run[0] not in ("Cn", "Cs")]
