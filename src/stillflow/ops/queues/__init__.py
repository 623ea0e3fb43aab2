"""Queues, readers and the other state at which runs wait for each other."""
