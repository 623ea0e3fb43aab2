"""Graphs as plain objects: dtypes, shapes, operations, regions, scopes and errors."""
