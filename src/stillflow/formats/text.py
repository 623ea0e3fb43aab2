"""Messages as `.pbtxt` text. Programs put whole data sets in constants, which protobuf would escape byte by byte."""

import uuid
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from google.protobuf import text_encoding, text_format

from stillflow.formats import messages

_LARGE = 1 << 10
_CHUNK = 1 << 20
_ESCAPES = np.array([text_encoding.CEscape(bytes([byte]), as_utf8=False) for byte in range(256)], "S4").view(np.uint32)


def _in_tensorflows_order(message: Any) -> str:
    return text_format.MessageToString(message, as_utf8=False)


def to_text(message: Any, render: Callable[[Any], str] = _in_tensorflows_order) -> bytes:
    """What `render` gives, encoded. It sees a marker in place of each large constant of a graph."""
    if not isinstance(message, (messages.GraphDef, messages.MetaGraphDef)):
        return render(message).encode()
    outline = type(message)()
    outline.CopyFrom(message)
    marker = uuid.uuid4().hex.encode()
    contents = []
    for node in getattr(outline, "graph_def", outline).node:
        if "value" in node.attr and len(content := node.attr["value"].tensor.tensor_content) >= _LARGE:
            contents.append(content)
            node.attr["value"].tensor.tensor_content = marker
    first, *rest = render(outline).encode().split(marker)
    pieces = [first]
    for content, following in zip(contents, rest, strict=True):
        pieces += [*_escaped(content), following]
    return b"".join(pieces)


def _escaped(content: bytes) -> Iterator[bytes]:
    data = np.frombuffer(content, np.uint8)
    for start in range(0, data.size, _CHUNK):
        # No escape holds a zero byte, so those are all padding.
        yield _ESCAPES.take(data[start : start + _CHUNK]).tobytes().translate(None, b"\0")
