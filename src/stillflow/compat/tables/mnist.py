"""The tutorials' MNIST modules, in each place where they have lived."""

from stillflow.compat.rows import Alias, Row

_DATASETS = "contrib.learn.python.learn.datasets"
_READER = f"{_DATASETS}.mnist"

ROWS = [
    Row("api.mnist.datasets", into=_READER, names="DataSet read_data_sets load_mnist"),
    Row("api.mnist.idx", into=_READER, names="extract_images extract_labels dense_to_one_hot"),
    Row("api.mnist.files", into=_READER, names="DEFAULT_SOURCE_URL SOURCE_URL maybe_download"),
    Row("api.mnist.datasets", into=f"{_DATASETS}.base", names="Dataset Datasets"),
    Row("api.mnist.files", into=f"{_DATASETS}.base", names="maybe_download"),
    Row(
        "api.mnist.model",
        into="examples.tutorials.mnist.mnist",
        names="NUM_CLASSES IMAGE_SIZE IMAGE_PIXELS inference loss training evaluation",
    ),
    Alias(f"{_DATASETS}.base", into=f"{_READER}.base"),
    Alias(_DATASETS, into="contrib.learn.datasets"),
    Alias(_READER, into="examples.tutorials.mnist.input_data"),
    Alias("examples.tutorials.mnist", into="g3doc.tutorials.mnist"),
]
