"""Queues, the threads that fill them, and the pipelines built from both."""
