"""The ready-made estimators: linear, deep, both, and a baseline."""
