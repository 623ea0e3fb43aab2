"""The ready-made estimators of `contrib.learn`."""
