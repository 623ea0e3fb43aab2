"""tfdbg: asking for dumps, and reading them."""
