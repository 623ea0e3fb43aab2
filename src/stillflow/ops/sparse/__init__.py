"""Ops on the three parts of a `SparseTensor`: its indices, its values and its dense shape."""
