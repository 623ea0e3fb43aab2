"""The array namespaces (`xp`) that kernels are written against."""
