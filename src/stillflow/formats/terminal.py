"""Showing text that came from a file."""


def printable(words: str) -> str:
    """Keeps a file's name or content from breaking the line or steering the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in words)
