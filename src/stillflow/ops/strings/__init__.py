"""Ops on tensors of `bytes`."""
