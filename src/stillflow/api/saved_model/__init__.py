"""SavedModel: a folder with meta graphs, their variables and their assets."""
