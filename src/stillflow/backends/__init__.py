"""The array namespaces (`xp`) that kernels are written against.

`numpy_namespace` and `torch_namespace` define the same functions, with NumPy's names and NumPy's dtypes. Of an
array itself, a kernel uses only `shape`, `ndim`, `reshape`, Python's operators, and indexing with positive steps.
"""

from typing import Any

Array = Any
Namespace = Any
