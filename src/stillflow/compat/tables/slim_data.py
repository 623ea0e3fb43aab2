"""`slim.data`."""

from stillflow.compat.rows import Alias, Row

_MODULES = [
    ("data_decoder", "decoders", "DataDecoder"),
    ("data_provider", "providers", "DataProvider"),
    ("dataset", "providers", "Dataset"),
    ("dataset_data_provider", "providers", "DatasetDataProvider"),
    ("parallel_reader", "providers", "ParallelReader get_data_files parallel_read single_pass_read"),
    ("prefetch_queue", "providers", "prefetch_queue"),
    ("tfexample_decoder", "decoders", "TFExampleDecoder"),
    (
        "tfexample_decoder",
        "items",
        "BackupHandler BoundingBox Image ItemHandler ItemHandlerCallback LookupTensor SparseTensor Tensor",
    ),
]

ROWS = [
    Row("api.slim.data.running", into="contrib.slim.queues", names="NestedQueueRunnerError QueueRunners"),
    Alias("contrib.slim.queues", into="contrib.slim.python.slim.queues"),
    *(Row(f"api.slim.data.{ours}", into=f"contrib.slim.{theirs}", names=names) for theirs, ours, names in _MODULES),
    *(Alias(f"contrib.slim.{theirs}", into=f"contrib.slim.python.slim.data.{theirs}") for theirs, _, _ in _MODULES),
]
