"""Runs plans on GPUs. Only `choice` and `cells` may be imported before one is found, since the rest import PyTorch."""
