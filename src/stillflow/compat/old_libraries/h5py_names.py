"""What h5py 3 removed."""

value = property(lambda dataset: dataset[()])


def decode(text: str, encoding: str = "utf-8", errors: str = "strict") -> str:
    """Attributes came as bytes for the program to decode. Today h5py has read those bytes as UTF-8 already."""
    return text.encode("utf-8", "surrogateescape").decode(encoding, errors)
