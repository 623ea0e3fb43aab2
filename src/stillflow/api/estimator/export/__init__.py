"""From an Estimator to a SavedModel."""
