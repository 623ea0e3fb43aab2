"""`tf.metrics`, and `contrib.metrics` over it. A metric is a value, and an update that feeds it one batch."""
