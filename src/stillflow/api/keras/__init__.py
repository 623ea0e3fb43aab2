"""`tf.keras`. Its layers hold the arithmetic that `tf.layers` and slim also use."""
