"""The ops of `tf.data`. `cursors.py` explains how elements move."""
