"""Ops that pick, place, group and order elements by index."""
