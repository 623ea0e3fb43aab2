"""Graphs as messages: importing, reading, writing, cutting and freezing them."""
