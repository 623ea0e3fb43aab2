"""Making, describing and rearranging tensors."""
