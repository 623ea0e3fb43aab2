"""`tf.contrib.legacy_seq2seq`: models over lists of steps."""
