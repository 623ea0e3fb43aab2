"""What record files and event files hold."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from google.protobuf.message import DecodeError

from stillflow.formats import messages
from stillflow.formats.records import read_records
from stillflow.graph.errors import DataLossError

_SAMPLED = 100  # records whose features are listed
_FEATURE_TYPES = {"bytes_list": "string", "float_list": "float32", "int64_list": "int64", None: "empty"}


class _Examples:
    kind = "records"

    def __init__(self) -> None:
        self._lengths: dict[tuple[str, str], list[int]] = {}
        self._seen = 0

    def add(self, record: bytes) -> None:
        self._seen += 1
        if self._seen > _SAMPLED or (example := _parsed(messages.SequenceExample, record)) is None:
            return
        # An Example is a SequenceExample with only a context.
        for name, feature in example.context.feature.items():
            field = feature.WhichOneof("kind")
            self._note(name, _FEATURE_TYPES[field], len(getattr(feature, field).value) if field else 0)
        for name, steps in example.feature_lists.feature_list.items():
            field = steps.feature[0].WhichOneof("kind") if steps.feature else None
            self._note(name, f"sequence of {_FEATURE_TYPES[field]}", len(steps.feature))

    def _note(self, name: str, kind: str, length: int) -> None:
        self._lengths.setdefault((name, kind), []).append(length)

    def report(self) -> dict[str, Any]:
        features = [
            {"name": name, "type": kind, "shortest": min(lengths), "longest": max(lengths)}
            for (name, kind), lengths in sorted(self._lengths.items())
        ]
        return {"records_sampled": min(self._seen, _SAMPLED), "features": features}


class _Events:
    kind = "events"

    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        self._tags: dict[str, dict[str, Any]] = {}

    def add(self, record: bytes) -> None:
        event = _parsed(messages.Event, record)
        self._kinds["unreadable" if event is None else event.WhichOneof("what") or "empty"] += 1
        for value in event.summary.value if event else ():
            tag, field = value.tag or value.node_name, value.WhichOneof("value")
            kind = value.metadata.plugin_data.plugin_name or {"simple_value": "scalar", "histo": "histogram"}.get(
                field, field
            )
            row = self._tags.setdefault(tag, {"tag": tag, "type": kind, "count": 0, "first_step": event.step})
            number = value.simple_value if math.isfinite(value.simple_value) else str(value.simple_value)  # for JSON
            row.update(count=row["count"] + 1, last_step=event.step, last_value=number if kind == "scalar" else None)

    def report(self) -> dict[str, Any]:
        kinds = [{"type": kind, "count": count} for kind, count in self._kinds.items()]
        return {"events": kinds, "summaries": [self._tags[tag] for tag in sorted(self._tags)]}


def _parsed(message_class: Any, record: bytes) -> Any:
    try:
        return message_class.FromString(record)
    except DecodeError:
        return None


def describe_records(path: str, compression: str) -> dict[str, Any]:
    tally: _Examples | _Events = _Examples()
    count, fault = 0, {}
    try:
        for count, record in enumerate(read_records(path, compression), 1):
            if count == 1 and (first := _parsed(messages.Event, record)) and (first.wall_time or first.file_version):
                tally = _Events()
            tally.add(record)
    except DataLossError as error:
        if not count:
            raise
        fault = {"problem": f"{error}. Everything before it was read."}
    return {
        "kind": tally.kind,
        "path": path,
        "compression": compression or None,
        "records": count,
        **tally.report(),
        **fault,
    }
