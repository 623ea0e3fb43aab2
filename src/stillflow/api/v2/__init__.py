"""`tf.compat.v2`: the signatures and defaults of TensorFlow 2, over the same graph-mode code."""
