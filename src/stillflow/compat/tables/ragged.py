from stillflow.compat.rows import Row

_INTERNAL = "python.ops.ragged"

ROWS = [
    Row("api.ragged.tensor", into=f"tf {_INTERNAL}.ragged_tensor", names="RaggedTensor"),
    Row("api.ragged.tensor", into="ragged", names="map_flat_values"),
    Row("api.ragged.values", into=f"ragged {_INTERNAL}.ragged_tensor_value", names="RaggedTensorValue"),
    Row("api.ragged.values", into="ragged", names="row_splits_to_segment_ids segment_ids_to_row_splits"),
    Row(
        "api.ragged.building",
        into=f"ragged {_INTERNAL}.ragged_factory_ops",
        names="constant constant_value placeholder",
    ),
    Row("api.ragged.building", into="ragged", names="range"),
]
