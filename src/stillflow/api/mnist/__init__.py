"""The MNIST reader and model of the tutorials."""
