import tensorflow as tf

from tests.ops.cases import Case, seeded

BUILT = ("constant", "unknown")
LINES = ["the cat  sat", "", " a,b dog,", "\u00e9t\u00e9\tAT\n"]
BYTES = seeded("bytes").bytes(400)
EVERY_LENGTH = [BYTES[:length] for length in [*range(20), 31, 32, 33, 47, 64, 65, 127, 128, 129, 300]]
SAMPLE = ["Hello, World 42!\n", "", "\u00c9t\u00e9 a-b_c [x] {1}\x0b", "baaac.$^\\"]
GRID = [["a", "bb", ""], ["dd", "e", "f"]]


def row(name, function, *inputs):
    return Case(name, function, *inputs, modes=BUILT)


def hashes(texts):
    return [
        tf.string_to_hash_bucket_fast(texts, 2**62),
        tf.string_to_hash_bucket(texts, 2**62),
        tf.strings.to_hash_bucket_strong(texts, 2**62, [98765, -132]),
    ]


def hashes_of_many(_):
    texts = [BYTES[start : start + len(text)] for text in EVERY_LENGTH for start in range(1, 21)]
    return [tf.reduce_sum(each % 1000003) for each in hashes(tf.constant(texts))]


PATTERNS = r"""x* a* . (?s). a*? (?U)a+ ^ $ (?m)$ \b l\B \A.|.\z \d+ \s \w+ \W [^\w\s] [\D] [a-c-e] []x[] [^]a] [\d-z]
[[:punct:]] [[:^alpha:]] [[:upper:][:digit:]] \pL+ \p{Lu} \PL \p{^Ll} [\p{N}\pP] (?i)\x{e9} l(?i)L|w (?i:h)E a{2}
a{,2} \{1} \Q.$^\E \x41|\154 (?P<name>a)|b (|a) [\-\]\\] \n (?i)[^h]"""
BAD_PATTERNS = r"(?=a) (a)\1 a** a++ [a (a a) \Z [z-a] a{1001} \ (?<n>a) *a"

CASES = [
    row("hashes", hashes, EVERY_LENGTH),
    row("hashes of many", hashes_of_many, 0),
    row("hash of a scalar", hashes, "a"),
    row("fingerprint of numbers", tf.fingerprint, [[1, 2], [3, 4]]),
    row("fingerprint of strings", lambda x: [tf.fingerprint(x), tf.fingerprint(x[0])], GRID),
    row("split", tf.string_split, LINES),
    row("split one", tf.string_split, LINES[:1]),
    row("split text beside bytes", lambda _: tf.string_split(["a b", b"\xf0 \x9f"]), 0),
    row("split none", lambda x: tf.string_split(x[:0]), LINES),
    row("split at any", lambda x, at: tf.string_split(x, at, skip_empty=False), LINES, " ,"),
    row("split into bytes", lambda x: tf.string_split(x, delimiter=""), LINES),
    row("split a matrix", tf.string_split, GRID),
    row("split like Python", lambda x: [tf.strings.split(x), tf.strings.split(x, "at", 1)], LINES),
    row("split at most", lambda x: [tf.strings.split(x, maxsplit=count) for count in (0, 1, 2)], LINES),
    Case("split with more axes", lambda x: tf.strings.split(x, "b"), GRID, modes=("rank",)),
    Case("bytes", tf.strings.bytes_split, "h\u00e9", modes=("rank",)),
    row("join axes", lambda x: [tf.reduce_join(x, axis, separator="-") for axis in (None, -1, [0, 1], [])], GRID),
    row("join and keep", lambda x, axis: tf.strings.reduce_join(x, axis, keepdims=True), GRID, 0),
    row("join twice", lambda x: tf.reduce_join(x, [0, 0]), GRID),
    row("join segments", lambda x, ids: tf.strings.unsorted_segment_join(x, ids, 3, ":"), GRID, [2, 2]),
    Case(
        "ngrams",
        lambda x: [
            tf.strings.ngrams(x, 2),
            tf.strings.ngrams(x, [1, 3], "|", ("<", ">")),
            tf.strings.ngrams(x, 6, pad_values="_", padding_width=1, preserve_short_sequences=True),
        ],
        GRID,
        modes=("rank",),
    ),
    row("length", lambda x: [tf.strings.length(x), tf.strings.length(x, unit="UTF8_CHAR")], LINES),
    row("strip", tf.string_strip, LINES),
    row("case", lambda x: [tf.strings.lower(x), tf.strings.upper(x), tf.strings.upper(x, "utf-8")], LINES),
    row("substr", tf.substr, ["hello", "ab"], [[1, -2], [5, 0]], [[3, 9], [1, -1]]),
    row("substr of characters", lambda x: tf.strings.substr(x, -3, 2, unit="UTF8_CHAR"), ["a\u00e9\u20acb"]),
    row("substr past the end", lambda x: tf.substr(x, 4, 1), "abc"),
    row("base64", lambda x: [tf.encode_base64(x), tf.io.encode_base64(x, pad=True)], EVERY_LENGTH[:5]),
    row("from base64", tf.decode_base64, ["YQ", "YQ==", "-_8=", ""]),
    *[row("from base64 " + text, tf.decode_base64, text) for text in ("Y", "YQ=", "+/AA")],
    *[
        Case("replace " + pattern, lambda x, p=pattern: tf.regex_replace(x, p, r"<\0>"), SAMPLE, modes=("rank",))
        for pattern in PATTERNS.split() + BAD_PATTERNS.split()
    ],
    row("replace once", lambda *x: tf.regex_replace(*x, replace_global=False), LINES, r"(\w)at(x)?", r"\2\1\\"),
    row("replace around bad bytes", lambda x: tf.strings.regex_replace(x, ".", "-"), [b"a\xffb"]),
    row("match", lambda x, p: [tf.strings.regex_full_match(x, each) for each in (p, ".*t")], LINES, r"[^,]*"),
    Case(
        "decode",
        lambda x: [
            tf.strings.unicode_decode(x, "UTF-8", "ignore"),
            tf.strings.unicode_decode_with_offsets(x, "UTF-8", replacement_char=63, replace_control_characters=True),
            tf.strings.unicode_split(x, "UTF-8"),
            tf.strings.unicode_split_with_offsets(x, "UTF-8"),
            tf.raw_ops.UnicodeDecode(input=[x, x], input_encoding="latin1"),
        ],
        b"a\xff\xe2\x82b\x01\xc3\xa9\xe2",
        modes=("rank",),
    ),
    Case("encode", lambda x: tf.strings.unicode_encode(x, "UTF-8"), [[97, 0xD800], [233, 0x1F600]], modes=("rank",)),
    row("transcode", lambda x: tf.strings.unicode_transcode(x, "UTF-16-BE", "UTF-8"), [b"\0a\xd8\x3d\xde\0"]),
    row(
        "transcode with no mark",
        lambda x: [tf.strings.unicode_transcode(x, name, "UTF-8") for name in ("UTF-16", "UTF-32")],
        [b"\0\0\0a"],
    ),
    row("transcode strictly", lambda x: tf.strings.unicode_transcode(x, "UTF-8", "UTF-32-BE", "strict"), b"\xff"),
]
