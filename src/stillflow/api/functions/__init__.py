"""Graph functions as programs define and call them."""
