"""TensorFlow 0.x and 1.x graph mode, written anew."""

__version__ = "0.1.0"
