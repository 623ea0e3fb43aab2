"""Picking, placing, grouping and ordering elements by index."""
