"""`contrib.learn`, the forerunner of `tf.estimator`."""
