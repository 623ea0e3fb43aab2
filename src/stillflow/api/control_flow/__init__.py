"""Branches, loops and the order of ops."""
