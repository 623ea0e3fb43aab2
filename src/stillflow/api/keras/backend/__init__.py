"""`tf.keras.backend`. The functions that equal TensorFlow's own are rows of the table."""
