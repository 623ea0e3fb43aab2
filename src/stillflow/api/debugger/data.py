"""One dumped tensor."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from stillflow.formats import debug_dumps, messages
from stillflow.formats.tensors import from_tensor_proto
from stillflow.graph import dtypes


class InconvertibleTensorProto:
    """Stands for a handle, or for a variable that was not initialised."""

    def __init__(self, tensor_proto: Any, initialized: bool = True) -> None:
        self._tensor_proto, self.initialized = tensor_proto, initialized

    def __str__(self) -> str:
        return ("" if self.initialized else "Uninitialized tensor:\n") + str(self._tensor_proto)


def read_event(path: str) -> Any:
    return messages.Event.FromString(Path(path).read_bytes())


def load_tensor_from_event(event: Any) -> Any:
    proto = event.summary.value[0].tensor
    if dtypes.as_dtype(proto.dtype) in (dtypes.resource, dtypes.variant):
        return InconvertibleTensorProto(proto)
    if proto.tensor_content or proto.string_val or any(dim.size == 0 for dim in proto.tensor_shape.dim):
        return from_tensor_proto(proto)
    return InconvertibleTensorProto(proto, initialized=False)


def load_tensor_from_event_file(event_file_path: str) -> Any:
    return load_tensor_from_event(read_event(event_file_path))


def has_inf_or_nan(datum: Any, tensor: Any) -> bool:
    return isinstance(tensor, np.ndarray | np.generic) and tensor.dtype.kind in "fc" and not np.isfinite(tensor).all()


class DebugTensorDatum:
    def __init__(self, dump_root: str, debug_dump_rel_path: str) -> None:
        parts = list(Path(debug_dump_rel_path).parts)
        has_device = parts[0].startswith(debug_dumps.METADATA_FILE_PREFIX + debug_dumps.DEVICE_TAG)  # not in 0.12
        self.device_name = debug_dumps.device_path_to_device_name(parts.pop(0)) if has_device else None
        if not (match := re.fullmatch(r"(.+)_(\d+)_([^_]+)_((\d+)(?:-\d+)?)", "/".join(parts))):
            raise ValueError(f"Dump file path does not conform to the naming pattern: {parts[-1]}")
        self.node_name, self.output_slot, self.debug_op = match[1], int(match[2]), match[3]
        self.extended_timestamp, self.timestamp = match[4], int(match[5])
        self.tensor_name = f"{self.node_name}:{self.output_slot}"
        self.watch_key = f"{self.tensor_name}:{self.debug_op}"
        self.file_path = os.path.join(dump_root, debug_dump_rel_path)
        self.dump_size_bytes = os.path.getsize(self.file_path) if os.path.exists(self.file_path) else None

    def get_tensor(self) -> Any:
        return load_tensor_from_event_file(self.file_path)

    def __repr__(self) -> str:
        device = f" ({self.device_name})" if self.device_name else ":"
        return f"{{DebugTensorDatum{device} {self.tensor_name} @ {self.debug_op} @ {self.timestamp}}}"
