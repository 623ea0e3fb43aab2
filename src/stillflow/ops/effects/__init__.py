"""Ops that run for what they do: checks, printing, Python functions, files, checkpoints and summaries."""
