"""`tf.summary`."""
