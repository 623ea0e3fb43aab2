"""Assertions, printing, Python functions and whole files."""
