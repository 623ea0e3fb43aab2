"""Patterns of calls that have a cheaper form."""

from __future__ import annotations

from stillflow.runtime.steps import Call, Value


def rewrite(call: Call) -> list[Value] | None:
    return None
