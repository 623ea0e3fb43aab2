"""What `Session.run` does: prune, optimise, order and execute."""
