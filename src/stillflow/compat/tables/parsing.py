from stillflow.compat.rows import Row

_INTERNAL = "python.ops.parsing_ops"
_EVERYWHERE = f"tf io {_INTERNAL}"

ROWS = [
    Row(
        "api.parsing.features",
        into=_EVERYWHERE,
        names="FixedLenFeature FixedLenSequenceFeature VarLenFeature SparseFeature",
    ),
    Row(
        "api.parsing.examples",
        into=_EVERYWHERE,
        names="parse_example parse_single_example parse_single_sequence_example",
    ),
    Row("api.parsing.examples", into=f"io {_INTERNAL}", names="parse_sequence_example"),
    Row(
        "api.parsing.examples",
        into=f"tf {_INTERNAL}",
        names="legacy_parse_example legacy_parse_single_example legacy_parse_single_sequence_example",
    ),
    Row(
        "api.parsing.decoders",
        into=_EVERYWHERE,
        names="decode_csv decode_compressed decode_json_example parse_tensor serialize_tensor",
    ),
    Row("api.parsing.decoders", into="python.ops.io_ops", names="serialize_tensor"),
    Row("api.parsing.decoders", into="tf io", names="decode_raw"),
    Row("api.parsing.decoders", into=_INTERNAL, names="decode_raw=decode_raw_v2 decode_raw_v1=decode_raw"),
]
