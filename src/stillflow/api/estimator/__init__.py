"""`tf.estimator`: training, evaluating, running and exporting a model that a function builds."""
