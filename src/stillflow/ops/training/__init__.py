"""The updates that optimizers apply to variables."""
