"""Elementwise functions, reductions, running totals and clipping."""
