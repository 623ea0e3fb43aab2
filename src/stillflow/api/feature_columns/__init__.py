"""Feature columns: descriptions of how raw features become a model's input."""
