from stillflow.compat.rows import Row

_MATRICES = "api.linalg.matrices"
_PRODUCTS = "api.linalg.products"
_INTERNAL = "python.ops.linalg_ops"

ROWS = [
    Row(_PRODUCTS, into="tf linalg python.ops.math_ops", names="matmul tensordot"),
    Row(_PRODUCTS, into="tf python.ops.math_ops", names="batch_matmul sparse_matmul"),
    Row(_PRODUCTS, into="linalg python.ops.math_ops", names="matvec"),
    Row("api.linalg.einsum", into="tf linalg python.ops.special_math_ops", names="einsum"),
    Row("api.linalg.norms", into=f"tf linalg {_INTERNAL}", names="norm"),
    Row("api.linalg.tridiagonal", into="linalg", names="tridiagonal_matmul tridiagonal_solve"),
    Row("api.linalg.norms", into="linalg", names="normalize"),
    Row(_MATRICES, into="tf linalg python.ops.math_ops", names="trace"),
    Row(_MATRICES, into=f"tf linalg {_INTERNAL}", names="cholesky cholesky_solve qr svd"),
    Row(
        _MATRICES,
        into=f"tf {_INTERNAL}",
        names="""matrix_inverse matrix_determinant matrix_solve matrix_triangular_solve matrix_solve_ls
        matrix_square_root self_adjoint_eig self_adjoint_eigvals""",
    ),
    Row(
        _MATRICES,
        into="linalg",
        names="""adjoint det=matrix_determinant eigh=self_adjoint_eig eigvalsh=self_adjoint_eigvals expm
        inv=matrix_inverse logdet logm lstsq=matrix_solve_ls lu matrix_rank pinv slogdet solve=matrix_solve
        sqrtm=matrix_square_root triangular_solve=matrix_triangular_solve""",
    ),
    Row(
        _MATRICES,
        into="tf",
        names="""batch_cholesky=cholesky batch_cholesky_solve=cholesky_solve batch_matrix_inverse=matrix_inverse
        batch_matrix_determinant=matrix_determinant batch_matrix_solve=matrix_solve
        batch_matrix_solve_ls=matrix_solve_ls batch_matrix_triangular_solve=matrix_triangular_solve
        batch_self_adjoint_eig=self_adjoint_eig batch_self_adjoint_eigvals=self_adjoint_eigvals batch_svd=svd""",
    ),
]
