"""`contrib.framework`, `contrib.layers` and `contrib.slim`, which gathers them."""
