"""The options of `tf.profiler.profile`, which are a dict."""

from __future__ import annotations

import copy
from typing import Any

Options = dict[str, Any]

DEFAULTS: Options = {
    "max_depth": 10000,
    **dict.fromkeys(("min_bytes", "min_micros", "min_params", "min_float_ops", "min_occurrence"), 0),
    "order_by": "name",
    "account_type_regexes": [".*"],
    "start_name_regexes": [".*"],
    "trim_name_regexes": [],
    "show_name_regexes": [".*"],
    "hide_name_regexes": [],
    "account_displayed_op_only": True,
    "select": ["micros"],
    "step": -1,
    "output": "stdout",
}
TRAINABLE = "_trainable_variables"
TRAINABLE_VARS_PARAMS_STAT_OPTIONS = {**DEFAULTS, "account_type_regexes": [TRAINABLE], "select": ["params"]}
FLOAT_OPS_OPTIONS = {**DEFAULTS, "min_float_ops": 1, "order_by": "float_ops", "select": ["float_ops"]}
PRINT_ALL_TIMING_MEMORY = {**DEFAULTS, "min_bytes": 1, "min_micros": 1, "select": ["micros", "bytes"]}


class ProfileOptionBuilder:
    def __init__(self, options: Options | None = None) -> None:
        own = {**DEFAULTS, "max_depth": 100, "account_displayed_op_only": False}
        self._options = copy.deepcopy(own if options is None else options)

    @staticmethod
    def trainable_variables_parameter() -> Options:
        return copy.deepcopy(TRAINABLE_VARS_PARAMS_STAT_OPTIONS)

    @staticmethod
    def float_operation() -> Options:
        return copy.deepcopy(FLOAT_OPS_OPTIONS)

    @staticmethod
    def time_and_memory(min_micros: int = 1, min_bytes: int = 1) -> Options:
        limits = {"min_micros": min_micros, "min_bytes": min_bytes, "order_by": "micros"}
        return copy.deepcopy(PRINT_ALL_TIMING_MEMORY) | limits

    def build(self) -> Options:
        return copy.deepcopy(self._options)

    def _with(self, **changes: Any) -> ProfileOptionBuilder:
        self._options.update((key, copy.copy(value)) for key, value in changes.items() if value is not None)
        return self

    def with_max_depth(self, max_depth: int) -> ProfileOptionBuilder:
        return self._with(max_depth=max_depth)

    def with_min_memory(self, min_bytes: int = 0) -> ProfileOptionBuilder:
        return self._with(min_bytes=min_bytes)

    def with_min_execution_time(self, min_micros: int = 0) -> ProfileOptionBuilder:
        return self._with(min_micros=min_micros)

    def with_min_parameters(self, min_params: int) -> ProfileOptionBuilder:
        return self._with(min_params=min_params)

    def with_min_float_operations(self, min_float_ops: int) -> ProfileOptionBuilder:
        return self._with(min_float_ops=min_float_ops)

    def with_min_occurrence(self, min_occurrence: int) -> ProfileOptionBuilder:
        return self._with(min_occurrence=min_occurrence)

    def with_accounted_types(self, account_type_regexes: list[str]) -> ProfileOptionBuilder:
        return self._with(account_type_regexes=account_type_regexes)

    def with_node_names(
        self,
        start_name_regexes: list[str] | None = None,
        show_name_regexes: list[str] | None = None,
        hide_name_regexes: list[str] | None = None,
        trim_name_regexes: list[str] | None = None,
    ) -> ProfileOptionBuilder:
        return self._with(
            start_name_regexes=start_name_regexes,
            show_name_regexes=show_name_regexes,
            hide_name_regexes=hide_name_regexes,
            trim_name_regexes=trim_name_regexes,
        )

    def account_displayed_op_only(self, is_true: bool) -> ProfileOptionBuilder:
        return self._with(account_displayed_op_only=is_true)

    def with_empty_output(self) -> ProfileOptionBuilder:
        return self._with(output="none")

    def with_stdout_output(self) -> ProfileOptionBuilder:
        return self._with(output="stdout")

    def with_file_output(self, outfile: str) -> ProfileOptionBuilder:
        return self._with(output=f"file:outfile={outfile}")

    def order_by(self, attribute: str) -> ProfileOptionBuilder:
        return self._with(order_by=attribute)

    def select(self, attributes: list[str]) -> ProfileOptionBuilder:
        return self._with(select=attributes)
