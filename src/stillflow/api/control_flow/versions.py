"""`control_flow_util`. Version 2 of control flow gives the same results, but its `cond` accepts more."""

from typing import Any

from stillflow.api.control_flow import contexts

# This module is all of `control_flow_util`.
GetContainingWhileContext, IsInWhileLoop = contexts.containing_loop, contexts.is_in_loop
GetContainingCondContext, IsInCond = contexts.containing_branch, contexts.is_in_branch

ENABLE_CONTROL_FLOW_V2 = False  # Libraries also set this themselves.


def enable_control_flow_v2() -> None:
    global ENABLE_CONTROL_FLOW_V2
    ENABLE_CONTROL_FLOW_V2 = True


def disable_control_flow_v2() -> None:
    global ENABLE_CONTROL_FLOW_V2
    ENABLE_CONTROL_FLOW_V2 = False


def control_flow_v2_enabled() -> bool:
    return ENABLE_CONTROL_FLOW_V2


def EnableControlFlowV2(graph: Any) -> bool:
    return ENABLE_CONTROL_FLOW_V2 or graph.building_function


def GraphOrParentsInXlaContext(graph: Any) -> bool:
    return False


def GetContainingXLAContext(ctxt: Any) -> None:
    return None


def IsInXLAContext(op: Any) -> bool:
    return False
