"""Describing features, and parsing records into tensors."""
