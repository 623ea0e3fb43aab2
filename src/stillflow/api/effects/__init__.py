"""Printing, Python functions and whole files."""
