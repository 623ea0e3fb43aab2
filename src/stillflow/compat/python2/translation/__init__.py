"""From Python 2 source to a Python 3 syntax tree. `pipeline` gives the order of the steps."""
