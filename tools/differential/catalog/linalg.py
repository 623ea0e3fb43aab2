"""Products, norms and decompositions. Of a decomposition, only what is unique is compared."""

from tools.differential.catalog.entries import SOME_RANK, calls, expression, merged
from tools.differential.draws import ANY, INEXACT, NUMBERS

_BATCH = (0, 0, 1, 2)
_SOLVABLE = ("float32", "float32", "float64", "complex64")

ENTRIES = merged(
    calls("matmul", "{x([*s, n, m])}, {x([*pick(s, narrowed()), m, k])}", NUMBERS, _BATCH),
    calls("matmul/a", "{x([*s, m, n])}, {x([*s, m, k])}, {pick('transpose', 'adjoint')}_a=True", INEXACT, _BATCH),
    calls("matmul/b", "{x([*s, n, m])}, {x([*s, k, m])}, {pick('transpose', 'adjoint')}_b=True", INEXACT, _BATCH),
    calls("matmul/sparse", "{x([n, m])}, {x([m, k])}, a_is_sparse={flag()}, b_is_sparse={flag()}"),
    calls("linalg.matvec", "{x([*s, n, m])}, {x([*s, m])}", INEXACT, _BATCH),
    calls(
        "tensordot",
        "{x([*s, n, m])}, {x([n, m, k])}, {pick(0, 2, [[-1], [1]], [r, 0], [[-1, -2], [1, 0]])}",
        NUMBERS,
        _BATCH,
    ),
    calls("einsum", "{word('ij,jk->ik ij,jk ij,jk->ki ij,jk->ijk ij,jk->j ...j,jk->...k')}, {x([n, m])}, {x([m, k])}"),
    calls("einsum/batch", "{word('bij,bj->bi bij,kj->bik aij,aj->ij bij,bj->')}, {x([n, k, m])}, {x([n, m])}", NUMBERS),
    calls("einsum/single", "{word('ii ij->ji ij->i ij-> ij')}, {x([n, n])}"),
    calls("cross", "{x([*s, 3])}, {x([*s, 3])}", NUMBERS, _BATCH),
    calls(
        "norm",
        "{x()}, {pick(1, 2, 3, 0.5, 'np.inf', word('euclidean'))}, {attr(pick(None, a))}, {flag()}",
        INEXACT,
        SOME_RANK,
    ),
    calls("norm/matrix", "{x()}, {pick(1, 2, 'np.inf', word('fro'))}, {shuffled([0, -1])}, {flag()}", ranks=[2, 3]),
    calls("trace matrix_transpose matrix_diag_part linalg.adjoint", "{x([*s, n, m])}", NUMBERS, _BATCH),
    calls("matrix_diag", "{x([*s, n])}", ANY, _BATCH),
    calls("matrix_set_diag", "{x([*s, n, m])}, {x([*s, min(n, m)])}", NUMBERS, _BATCH),
    calls("matrix_band_part", "{x([*s, n, m])}, {given(between(-1, n))}, {given(between(-1, m))}", NUMBERS, _BATCH),
    calls("matrix_inverse", "{matrix()}, {flag()}", _SOLVABLE, _BATCH),
    calls("matrix_determinant linalg.slogdet", "{matrix()}", _SOLVABLE, _BATCH),
    calls("linalg.expm", "{x([*s, n, n], low=-1, high=1)}", _SOLVABLE, _BATCH),
    calls("cholesky linalg.logdet self_adjoint_eigvals", "{matrix('positive')}", _SOLVABLE, _BATCH),
    calls("matrix_solve", "{matrix()}, {x([*s, n, k])}, {flag()}", _SOLVABLE, _BATCH),
    calls("matrix_triangular_solve", "{matrix()}, {x([*s, n, k])}, {flag()}, {flag()}", _SOLVABLE, _BATCH),
    calls("cholesky_solve", "{matrix('lower')}, {x([*s, n, k])}", _SOLVABLE, _BATCH),
    calls("matrix_solve_ls", "{x([*s, n, m])}, {x([*s, n, k])}, 0.5", _SOLVABLE, _BATCH),
    calls("svd", "{x([*s, n, m])}, compute_uv=False", _SOLVABLE, _BATCH),
    expression("qr", "[tf.abs(part) for part in tf.qr({matrix()}, {flag()})]", _SOLVABLE, _BATCH),
)
