"""Sparse tensors."""

from tools.differential.catalog.entries import calls, expression, merged
from tools.differential.draws import ANY, NUMBERS, REAL

_RANKS = (1, 2, 2, 3)
_COMBINER = "combiner={word('sum mean sqrtn')}"

ENTRIES = merged(
    calls("sparse.to_dense", "{sparse(ordered=flag())}, {x([])}, {flag()}", ANY, _RANKS),
    calls("sparse_to_dense", "{positions([1], s)}, {given(s)}, {x(pick([], [1]))}, {x([])}", REAL, _RANKS),
    calls("sparse.from_dense", "{x()}", REAL, _RANKS),
    calls("sparse.reorder", "{sparse(ordered=False)}", ANY, _RANKS),
    calls("sparse.reshape", "{sparse()}, {given(pick(shuffled(s), [-1], [*s[1:], -1]))}", ANY, _RANKS),
    calls("sparse.transpose", "{sparse()}, {given(pick(None, shuffled(range(r))))}", ANY, _RANKS),
    calls("sparse.expand_dims", "{sparse()}, {attr(between(-r - 1, r))}", ANY, _RANKS),
    calls("sparse.reset_shape", "{sparse()}, {given(pick(None, [6] * r))}", ANY, _RANKS),
    calls("sparse.slice", "{sparse()}, {upto(s)}, {sizes(r)}", ANY, _RANKS),
    calls("sparse.concat", "{attr(a)}, [{sparse()}, {sparse(resized(n))}], expand_nonconcat_dim={flag()}", ANY, _RANKS),
    calls("sparse.split", "sp_input={sparse()}, num_split={attr(i)}, axis={a % r}", ANY, _RANKS),
    expression("sparse.retain", "(lambda x: tf.sparse.retain(x, x.values > 0))({sparse()})", REAL, _RANKS),
    calls("sparse.fill_empty_rows", "{sparse()}, {x([])}", ANY, [2]),
    calls("sparse.to_indicator", "{sparse(low=0)}, {given(7)}", ["int32", "int64"], _RANKS),
    calls("sparse.add", "{sparse()}, {pick(sparse, x)()}, {pick(0, 1)}", NUMBERS, _RANKS),
    calls("sparse.maximum sparse.minimum", "{sparse()}, {sparse()}", REAL, _RANKS),
    expression("sparse.__mul__", "{sparse()} {pick('*', '/')} {like(low=0.5)}", REAL, _RANKS),
    calls("sparse.softmax", "{sparse()}", ranks=[2, 3]),
    calls(
        "sparse.reduce_sum sparse.reduce_max sparse.reduce_sum_sparse", "{sparse()}, {axes()}, {flag()}", REAL, _RANKS
    ),
    calls("sparse_tensor_dense_matmul", "{sparse([n, m], ordered=False)}, {x([m, k])}", NUMBERS),
    calls("sparse_tensor_dense_matmul/adjoint", "{sparse([m, n])}, {x([k, m])}, True, True"),
    calls("nn.embedding_lookup_sparse", "{x([7, c])}, {sparse([n, m], 'int64', 0)}, None, " + _COMBINER),
    calls("nn.safe_embedding_lookup_sparse", "{x([7, c])}, {sparse(s, 'int64')}, " + _COMBINER, ranks=[2, 3]),
    calls("edit_distance", "{sparse([n, h], low=1)}, {sparse([n, w], low=1)}, {flag()}", ["int32", "int64", "object"]),
    calls("sets.intersection sets.union sets.difference", "{x([n, h])}, {pick(sparse, x)([n, w])}", ["int32", "int64"]),
)
