"""`tf.signal`, and sound files."""
