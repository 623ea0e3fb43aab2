"""Models: graphs of layers, their training and their files."""
