"""`tf.keras.preprocessing.image`."""
