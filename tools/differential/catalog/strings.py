"""Strings."""

from tools.differential.catalog.entries import calls, merged
from tools.differential.draws import REAL

_TEXT = ("object",)
_SEPARATOR = "{pick('', ' ', ',', 'X', ', ')!r}"
_PATTERN = "{pick('a', 'a*', '[0-9]+', '(a|b)+', '^.', '.*b$', ' +', '', '(')!r}"
_UNIT = "unit={word('BYTE UTF8_CHAR')}"

ENTRIES = merged(
    calls("strings.strip strings.lower strings.upper encode_base64", "{x()}", _TEXT),
    calls("strings.length", "{x()}, " + _UNIT, _TEXT),
    calls("string_join", "[{x()}, {x(pick(s, []))}], " + _SEPARATOR, _TEXT),
    calls("reduce_join", "{x()}, {axes()}, keep_dims={flag()}, separator=" + _SEPARATOR, _TEXT),
    calls("string_split", "{x([n])}, " + _SEPARATOR + ", {flag()}", _TEXT),
    calls("strings.split", "{x([n])}, " + _SEPARATOR + ", {pick(-1, 0, 1)}", _TEXT),
    calls("substr", "{x()}, {given(pick(0, 0, 1, -1))}, {given(between(-1, 3))}, " + _UNIT, _TEXT),
    calls("regex_replace", "{x()}, " + _PATTERN + ", " + _SEPARATOR + ", {flag()}", _TEXT),
    calls("strings.regex_full_match", "{x()}, " + _PATTERN, _TEXT),
    calls("string_to_hash_bucket string_to_hash_bucket_fast", "{x()}, {attr(1000)}", _TEXT),
    calls("string_to_number", "{x([])}, {word('float32 int32 int64 float64')}", _TEXT),
    calls("as_string", "{x()}, {pick(-1, -1, 2)}, {chance(0.2)}, {chance(0.2)}, {pick(-1, 6)}", [*REAL, "bool"]),
    calls("strings.format", "'a: {{}}', {x()}, summarize={pick(3, 1, -1)}", [*REAL, "bool", "object"]),
    calls("decode_raw", "{x(pick([], [1]))}, {word('uint8 int16 int8')}, {flag()}", _TEXT),
    calls("decode_csv", "{x(pick([], [1]))}, [{pick([''], [0], [0.5], [])}] * {pick(1, 1, 2, 3)}", _TEXT),
)
