"""What parameter-server programs call. See docs/distributed.md."""
