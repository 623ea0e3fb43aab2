"""What `horovod.tensorflow` has. See docs/distributed.md."""
