"""The `LinearOperator`s of `tf.linalg`: batches of matrices whose structure makes them cheap to work with."""
