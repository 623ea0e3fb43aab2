"""Initializers that load a matrix from a checkpoint, with its rows or columns matched by vocabulary files."""

from collections.abc import Callable
from typing import Any

from stillflow.api.random.initializers import TruncatedNormal, Zeros
from stillflow.api.saving.reading import prefix_of
from stillflow.api.saving.warm_starts import VocabInfo, remapped, sources_of
from stillflow.formats.checkpoints import CheckpointReader
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw


def load_and_remap_matrix_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_size: int = -1,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Tensor]:
    """What the checkpoint lacks comes from `initializer`. The files are read while the graph is built."""
    axes = [
        VocabInfo(new_row_vocab_file, new_row_vocab_size, num_row_oov_buckets, old_row_vocab_file, old_row_vocab_size),
        VocabInfo(new_col_vocab_file, new_col_vocab_size, num_col_oov_buckets, old_col_vocab_file, axis=1),
    ]
    if any(bool(vocab.new_vocab) != bool(vocab.old_vocab) for vocab in axes):
        raise ValueError("An old and a new vocabulary file must both be specified or not at all.")

    def initialize(shape: Any, dtype: Any = dtypes.float32, partition_info: Any = None) -> Tensor:
        reader = CheckpointReader(prefix_of(ckpt_path))
        sizes = list(reader.shape(old_tensor_name))
        sizes += [1] * (2 - len(sizes))
        matrix = raw.Reshape(raw.RestoreV2(reader.prefix, [old_tensor_name], [""], dtypes=[dtype])[0], sizes)
        for vocab in axes:
            unchanged = [*range(vocab.new_vocab_size), *[None] * vocab.num_oov_buckets]
            sources = sources_of(vocab) if vocab.old_vocab else unchanged
            if any(source is not None and source >= sizes[vocab.axis] for source in sources):
                raise ValueError(f"{old_tensor_name!r} has the shape {sizes}, which is too small for its vocabulary")
            matrix = remapped(matrix, sizes, sources, vocab._replace(backup_initializer=initializer))
            sizes[vocab.axis] = len(sources)
        whole = list(map(int, shape if partition_info is None else partition_info.full_shape))
        if whole != sizes and [*whole, 1] != sizes:
            raise ValueError(f"The variable has the shape {whole}, but its vocabularies give {sizes}")
        matrix = raw.Reshape(matrix, whole)
        return matrix if partition_info is None else raw.Slice(matrix, partition_info.var_offset, list(map(int, shape)))

    return initialize


def load_embedding_initializer(
    ckpt_path: Any,
    embedding_tensor_name: str,
    new_vocab_size: int,
    embedding_dim: int,
    old_vocab_file: Any,
    new_vocab_file: Any,
    old_vocab_size: int = -1,
    num_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Tensor]:
    return load_and_remap_matrix_initializer(
        ckpt_path,
        embedding_tensor_name,
        new_vocab_size,
        embedding_dim,
        old_vocab_size,
        old_vocab_file,
        new_vocab_file,
        num_row_oov_buckets=num_oov_buckets,
        initializer=initializer or TruncatedNormal(stddev=embedding_dim**-0.5),
    )


def load_linear_multiclass_bias_initializer(
    ckpt_path: Any,
    bias_tensor_name: str,
    new_class_vocab_size: int,
    old_class_vocab_file: Any,
    new_class_vocab_file: Any,
    num_class_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Tensor]:
    files = old_class_vocab_file, new_class_vocab_file
    return load_embedding_initializer(
        ckpt_path, bias_tensor_name, new_class_vocab_size, 1, *files, -1, num_class_oov_buckets, initializer or Zeros()
    )
