"""Ops that make, describe and rearrange tensors."""
