"""Device names. They are recorded on ops; every op runs wherever the runtime can run it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

_FIELDS = ("job", "replica", "task", "device_type", "device_index")


class DeviceSpec:
    """A device name such as `/job:worker/task:1/device:GPU:0`, any part of which may be left out."""

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        self.job = job
        self.replica = None if replica is None else int(replica)
        self.task = None if task is None else int(task)
        self.device_type = device_type.upper() if device_type in ("cpu", "gpu") else device_type
        self.device_index = None if device_index is None else int(device_index)

    @classmethod
    def from_string(cls, spec: str) -> DeviceSpec:
        fields: dict[str, Any] = {}
        for part in filter(None, spec.split("/")):
            key, *values = part.split(":")
            if key in ("job", "replica", "task") and len(values) == 1:
                fields[key] = values[0]
                continue
            kind, *index = values if key == "device" and values else [key.upper(), *values]
            if len(index) > 1 or (key != "device" and kind not in ("CPU", "GPU")):
                raise ValueError(f"Unknown attribute: {key!r} in {spec!r}")
            if "device_type" in fields:
                raise ValueError(f"Cannot specify multiple device types: {spec}")
            fields.update(device_type=kind, device_index=None if index in ([], ["*"]) else index[0])
        return cls(**fields)

    def parse_from_string(self, spec: str) -> DeviceSpec:
        vars(self).update(vars(self.from_string(spec)))
        return self

    def to_string(self) -> str:
        text = "".join(f"/{key}:{getattr(self, key)}" for key in _FIELDS[:3] if getattr(self, key) is not None)
        if self.device_type is not None:
            text += f"/device:{self.device_type}:{'*' if self.device_index is None else self.device_index}"
        return text

    def merge_from(self, dev: DeviceSpec) -> None:
        vars(self).update((key, value) for key, value in vars(dev).items() if value is not None)

    def replace(self, **fields: Any) -> DeviceSpec:
        return DeviceSpec(**{**vars(self), **fields})

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        merged = self.replace()
        merged.merge_from(dev)
        return merged

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.to_string())


def device_string(device: Any) -> str:
    return device.to_string() if isinstance(device, DeviceSpec) else device or ""


def canonical_name(device: Any) -> str:
    return merge_devices(device_string(device), "")


def merge_device(spec: Any) -> Callable[[Any], str]:
    """A device function that gives an op the parts of `spec` that its own device leaves out."""
    outer = canonical_name(spec)
    return lambda op: merge_devices(outer, device_string(op.device))


@functools.cache
def merge_devices(outer: str, inner: str) -> str:
    """The inner name, with what it leaves out taken from the outer one."""
    return DeviceSpec.from_string(outer).make_merged_spec(DeviceSpec.from_string(inner)).to_string()
