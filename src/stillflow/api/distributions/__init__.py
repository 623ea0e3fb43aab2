"""`tf.distributions` and `contrib.distributions`."""
