"""Arithmetic: elementwise functions, reductions and products."""
