"""The stock layers."""
