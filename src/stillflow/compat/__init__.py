"""The `tensorflow` module tree, and the old world that programs expect around it."""
