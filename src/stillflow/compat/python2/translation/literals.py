"""Python 2's number and string literals, in Python 3's spelling."""

import ast
import codecs
import re

_STRING = re.compile(r"(?P<prefix>[a-zA-Z]*)(?P<quote>'''|\"\"\"|'|\")(?P<body>.*)(?P=quote)", re.DOTALL)


def number(literal: str) -> str:
    literal = literal.rstrip("lL")
    return f"0o{literal[1:]}" if re.fullmatch(r"0\d+", literal) else literal


def string(literals: list[str], encoding: str, unicode_literals: bool) -> str:
    """One literal for those that stand side by side: bytes if it is a Python 2 `str` that cannot pass for text."""
    parts = [_value(literal, encoding, unicode_literals) for literal in literals]
    if all(isinstance(part, bytes) for part in parts):
        return repr(b"".join(part for part in parts if isinstance(part, bytes)))
    if any(isinstance(part, bytes) and not part.isascii() for part in parts):
        return repr(b"".join(part if isinstance(part, bytes) else part.encode(encoding) for part in parts))
    return repr("".join(part if isinstance(part, str) else part.decode() for part in parts))


def _value(literal: str, encoding: str, unicode_literals: bool) -> str | bytes:
    match = _STRING.fullmatch(literal)
    assert match
    prefix, quote, body = match["prefix"].lower(), match["quote"], match["body"]
    if "f" in prefix or prefix == "rb":
        raise ValueError(f"Python 2 has no {prefix}'' strings")
    if "u" in prefix or (unicode_literals and "b" not in prefix):
        if "r" in prefix:
            return body.encode("raw_unicode_escape").decode("raw_unicode_escape")
        return str(ast.literal_eval(quote + body + quote))
    written = body.encode(encoding)
    data: bytes = written if "r" in prefix else codecs.escape_decode(written)[0]
    no_escaped_bytes = sum(byte > 127 for byte in data) == sum(byte > 127 for byte in written)
    if "b" not in prefix and (data.isascii() or (encoding == "utf-8" and no_escaped_bytes)):
        return data.decode()
    return data
