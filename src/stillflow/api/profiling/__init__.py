"""Timelines and model analysis."""
