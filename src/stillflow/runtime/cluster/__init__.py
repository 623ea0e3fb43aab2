"""Sessions whose variables and queues live at other tasks of a cluster. See docs/distributed.md."""
