"""Functions of `SparseTensor`."""
