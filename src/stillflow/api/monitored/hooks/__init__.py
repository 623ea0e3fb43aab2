"""What a monitored session calls around each run."""
