"""Draws op calls and small programs from seeds, and compares what stillflow and TensorFlow 1.15 do with them."""
