"""Branches, loops, and the containers that loops fill."""
