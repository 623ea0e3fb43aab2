"""The steps between a `Graph` and a `GraphDef`, in both directions."""
