"""Layers: objects that own variables and build ops when called."""
