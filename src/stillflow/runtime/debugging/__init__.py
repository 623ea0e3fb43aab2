"""Looking at tensors while a plan runs: tfdbg's watches, and the check for NaNs and infinities."""
