"""`tf.losses`, and `contrib.losses` over it."""
