"""Recurrent cells, the loops that run them, and sequence-to-sequence models."""
