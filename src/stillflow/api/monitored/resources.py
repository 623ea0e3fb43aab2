"""State other than variables that a monitored session creates and checks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from stillflow.api.control_flow.ordering import group
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection, name_scope
from stillflow.ops import Operation, Tensor, raw


class Resource(NamedTuple):
    handle: Any
    create: Any
    is_initialized: Any


def register_resource(handle: Any, create_op: Any, is_initialized_op: Any, is_shared: bool = True) -> None:
    key = GraphKeys.RESOURCES if is_shared else GraphKeys.LOCAL_RESOURCES
    add_to_collection(key, Resource(handle, create_op, is_initialized_op))


def shared_resources() -> list[Resource]:
    return get_collection(GraphKeys.RESOURCES)


def local_resources() -> list[Resource]:
    return get_collection(GraphKeys.LOCAL_RESOURCES)


def initialize_resources(resource_list: Sequence[Resource], name: str = "init") -> Operation:
    return group([resource.create for resource in resource_list], name=name)


def report_uninitialized_resources(
    resource_list: Sequence[Resource] | None = None, name: str = "report_uninitialized_resources"
) -> Tensor:
    if resource_list is None:
        resource_list = shared_resources() + local_resources()
    with name_scope(name):
        names = constant([resource.handle.name for resource in resource_list], dtypes.string)
        if not resource_list:
            return names
        missing = raw.Where(raw.LogicalNot(raw.Pack([resource.is_initialized for resource in resource_list])))
        return raw.GatherNd(names, missing)
