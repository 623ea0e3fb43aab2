"""Keras's data sets, and its tools for preparing data."""

from stillflow.compat.rows import Row


def _homes(module: str) -> str:
    return f"keras.{module} python.keras.{module}"


_IMAGE = _homes("preprocessing.image")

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
    Row("api.keras.images.files", into=_IMAGE, names="load_img save_img img_to_array array_to_img"),
    Row("api.keras.images.generator", into=_IMAGE, names="ImageDataGenerator"),
    Row("api.keras.images.batches", into=_IMAGE, names="Iterator NumpyArrayIterator DirectoryIterator"),
    Row(
        "api.keras.images.warps",
        into=_IMAGE,
        names="""apply_affine_transform apply_brightness_shift apply_channel_shift random_brightness
        random_channel_shift random_rotation random_shear random_shift random_zoom""",
    ),
]
