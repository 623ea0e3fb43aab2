"""Running statistics of the training windows, by which models scale their data."""

from collections import namedtuple
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import identity, shape
from stillflow.api.control_flow.ordering import group
from stillflow.api.math.reductions import argmin, reduce_max, reduce_min, reduce_sum
from stillflow.api.nn.statistics import moments
from stillflow.api.random.initializers import Constant
from stillflow.api.timeseries.feature_keys import TIMES, VALUES
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import nest
from stillflow.graph.dtypes import DType, int64
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Operation, Tensor, raw

Moments = namedtuple("Moments", "mean variance")
InputStatistics = namedtuple(
    "InputStatistics", "series_start_moments overall_feature_moments start_time total_observation_count"
)
_INT64 = np.iinfo(np.int64)


def _variable(name: str, shape: list[int], dtype: DType, start: int = 0) -> Any:
    return get_variable(name, shape, dtype, Constant(start, dtype), trainable=False)


class InputStatisticsFromMiniBatch:
    def __init__(self, num_features: int, dtype: DType, starting_variance_window_size: int = 16) -> None:
        self._row, self._dtype, self._start_length = [num_features], dtype, starting_variance_window_size

    def initialize_graph(self, features: dict[str, Any], update_statistics: bool = True) -> InputStatistics:
        """Reading the result first counts the batch in, if it has values and `update_statistics` is true."""
        row, dtype = self._row, self._dtype
        with variable_scope("input_statistics", use_resource=True):
            known = InputStatistics(
                Moments(_variable("series_start_mean", row, dtype), _variable("series_start_variance", row, dtype, 1)),
                Moments(_variable("overall_feature_mean", row, dtype), _variable("overall_feature_var", row, dtype, 1)),
                _variable("start_time", [], int64, _INT64.max),
                _variable("total_observation_count", [], int64, 1),
            )
        updates = []
        if update_statistics and TIMES in features and VALUES in features:
            times, values = cast(features[TIMES], int64), cast(features[VALUES], dtype)
            if times.shape.is_compatible_with([None] * 2) and values.shape.is_compatible_with([None, None, *row]):
                with variable_scope("input_statistics_auxiliary", use_resource=True):
                    updates = [self._note_values(known, values), self._note_times(known, times, values)]
        with control_dependencies(updates):
            return nest.map_structure(lambda variable: identity(variable.read_value()), known)

    def _note_values(self, known: InputStatistics, values: Tensor) -> Operation:
        sizes = shape(values, out_type=int64)
        count = cast(_variable("example_count", [], int64).assign_add(sizes[0] * sizes[1]), self._dtype)
        mean, square = (
            _variable(f"overall_feature_{name}", self._row, self._dtype).assign_add(reduce_sum(terms, [0, 1])) / count
            for name, terms in (("sum", values), ("sum_of_squares", raw.Square(values)))
        )
        variance = (square - raw.Square(mean)) * count / raw.Maximum(count - 1, 1)
        return group([variable.assign(new) for variable, new in zip(known.overall_feature_moments, (mean, variance))])

    def _note_times(self, known: InputStatistics, times: Tensor, values: Tensor) -> Operation:
        dtype, sizes, firsts = self._dtype, shape(times, out_type=int64), times[:, 0]
        latest = _variable("max_time_seen", [], int64, _INT64.min)
        end = latest.assign(raw.Maximum(latest, reduce_max(times)))
        gaps = cast(times[:, -1] - firsts, dtype) / cast(raw.Maximum(sizes[1] - 1, 1), dtype)
        total_gap = _variable("inter_observation_duration_sum", [], dtype).assign_add(reduce_sum(gaps))
        windows = cast(_variable("chunk_count", [], int64).assign_add(sizes[0]), dtype)
        start = known.start_time.assign(raw.Minimum(known.start_time, reduce_min(firsts)))
        count = raw.Round(cast(end - start + 1, dtype) / raw.Select(total_gap > 0, total_gap / windows, 1))
        opening = moments(values[argmin(firsts, 0, output_type="int32"), : self._start_length], [0])
        is_opening = raw.Equal(start, reduce_min(firsts))
        starts = [old.assign(raw.Select(is_opening, new, old)) for old, new in zip(known.series_start_moments, opening)]
        return group(starts, known.total_observation_count.assign(cast(count, int64)))
