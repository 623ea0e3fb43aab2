from stillflow.compat.rows import Row

_INTERNAL = "python.ops.string_ops"

ROWS = [
    Row(
        "api.strings.conversions",
        into=f"tf {_INTERNAL}",
        names="""as_string string_join reduce_join string_to_number string_to_hash_bucket string_to_hash_bucket_fast
        string_to_hash_bucket_strong""",
    ),
    Row("api.strings.conversions", into="python.ops.parsing_ops", names="string_to_number"),
    Row("api.strings.conversions", into=_INTERNAL, names="string_format unsorted_segment_join"),
    Row("api.strings.conversions", into="dtypes", names="as_string"),
    Row("api.strings.conversions", into="tf python.ops.array_ops", names="fingerprint"),
    Row(
        "api.strings.conversions",
        into="strings",
        names="""as_string format=string_format join=string_join to_number=string_to_number reduce_join
        unsorted_segment_join to_hash_bucket=string_to_hash_bucket to_hash_bucket_fast=string_to_hash_bucket_fast
        to_hash_bucket_strong=string_to_hash_bucket_strong""",
    ),
    Row("api.strings.editing", into=f"tf strings {_INTERNAL}", names="substr regex_replace"),
    Row("api.strings.editing", into=f"tf io {_INTERNAL}", names="encode_base64 decode_base64"),
    Row("api.strings.editing", into=f"tf {_INTERNAL}", names="string_strip"),
    Row("api.strings.editing", into=_INTERNAL, names="string_length string_lower string_upper regex_full_match"),
    Row(
        "api.strings.editing",
        into="strings",
        names="length=string_length lower=string_lower upper=string_upper strip=string_strip regex_full_match",
    ),
    Row("api.strings.tokens", into=f"tf {_INTERNAL}", names="string_split"),
    Row("api.strings.tokens", into=_INTERNAL, names="string_split_v2 unicode_transcode"),
    Row(
        "api.strings.tokens",
        into="strings",
        names="""split bytes_split ngrams unicode_decode unicode_decode_with_offsets unicode_encode unicode_split
        unicode_split_with_offsets unicode_transcode""",
    ),
]
