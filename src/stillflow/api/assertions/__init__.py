"""`tf.debugging`: checks that fail while the graph is built if they can, and otherwise when they run."""
