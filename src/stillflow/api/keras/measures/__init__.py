"""The metrics that compare predictions with labels."""
