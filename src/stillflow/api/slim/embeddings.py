"""contrib's encoders of sequences of ids."""

from typing import Any

from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import reshape, shape
from stillflow.api.gather.counting import unique as unique_values
from stillflow.api.gather.embeddings import embedding_lookup, safe_embedding_lookup_sparse
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_mean
from stillflow.api.slim.plain import dense_to_sparse
from stillflow.api.slim.variables import model_variable
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


def embedding_lookup_unique(params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None) -> Tensor:
    """`embedding_lookup`, which fetches each row once."""
    with name_scope(name, "EmbeddingLookupUnique", [ids]):
        ids = convert_to_tensor(ids)
        distinct, places = unique_values(reshape(ids, [-1]))
        rows = embedding_lookup(params, distinct, partition_strategy)
        outputs = reshape(gather(rows, places), concat([shape(ids), shape(rows)[1:]], 0))
        outputs.set_shape(ids.shape.concatenate(rows.shape[1:]))
        return outputs


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    if not (reuse or get_variable_scope().reuse or (vocab_size and embed_dim)):
        raise ValueError(f"Must specify vocab size and embedding dimension when not reusing: {vocab_size}, {embed_dim}")
    with variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", [vocab_size, embed_dim], initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        return embedding_lookup_unique(table, ids) if unique else embedding_lookup(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Tensor:
    """The mean embedding of each row of ids. A sparse lookup takes id 0 for padding."""
    if not vocab_size or not embed_dim:
        raise ValueError("Must specify vocab size and embedding dimension")
    if isinstance(ids, SparseTensor) and not sparse_lookup:
        raise TypeError(f"ids are expected to be dense Tensor, got: {ids}")
    with variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", [vocab_size, embed_dim], initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        if not sparse_lookup:
            return reduce_mean(embedding_lookup(table, ids), 1)
        ids = ids if isinstance(ids, SparseTensor) else dense_to_sparse(ids)
        return safe_embedding_lookup_sparse([table], ids, combiner="mean", default_id=0)
