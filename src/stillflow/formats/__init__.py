"""Bytes on disk: protobuf messages, checkpoints, record and event files."""
