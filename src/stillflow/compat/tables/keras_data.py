"""Keras's data sets, and its tools for preparing data."""

from stillflow.compat.rows import Row


def _homes(module: str) -> str:
    return f"keras.{module} python.keras.{module}"


ROWS = [
    *(
        Row("api.keras.datasets", into=_homes(f"datasets.{name}"), names=f"load_data={name}")
        for name in ("boston_housing", "cifar10", "cifar100", "fashion_mnist", "imdb", "mnist", "reuters")
    ),
    *(
        Row("api.keras.datasets", into=_homes(f"datasets.{name}"), names=f"get_word_index={name}_word_index")
        for name in ("imdb", "reuters")
    ),
    Row(
        "api.keras.sequence_samples",
        into=_homes("preprocessing.sequence"),
        names="make_sampling_table skipgrams TimeseriesGenerator",
    ),
    Row("api.keras.preprocessing", into=_homes("preprocessing.text"), names="tokenizer_from_json"),
]
