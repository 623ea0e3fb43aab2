"""`Saver`, checkpoints and exported graphs."""
