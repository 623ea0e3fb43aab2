"""What surrounds a model: flags, logging, files and the version."""
