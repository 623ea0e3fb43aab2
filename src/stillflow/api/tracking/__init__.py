"""Objects that know their variables, and checkpoints keyed by the path to each."""
