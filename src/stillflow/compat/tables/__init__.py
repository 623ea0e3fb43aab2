"""What the `tensorflow` modules hold. Each file here has one subject's `ROWS`, and is found by being here."""
