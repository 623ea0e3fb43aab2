"""What `train_and_evaluate` exports after an evaluation."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable
from typing import Any

from stillflow.api.callables import fn_args
from stillflow.api.estimator.eval_records import results_in
from stillflow.api.estimator.export.saved_models import export_timestamps
from stillflow.api.estimator.spec import LOSS_METRIC_KEY
from stillflow.api.platform import file_system
from stillflow.formats.paths import AnyPath, local_path

Results = dict[str, Any]


def garbage_collect_exports(export_dir_base: AnyPath, exports_to_keep: int | None) -> None:
    if exports_to_keep is not None:
        base = local_path(export_dir_base)
        for timestamp in export_timestamps(base)[::-1][exports_to_keep:]:
            file_system.rmtree(os.path.join(base, str(timestamp)))


class Exporter:
    @property
    def name(self) -> str:
        """Its folder's name, under `export` in the model's folder."""
        raise NotImplementedError(f"{type(self).__name__} does not define name")

    def export(
        self,
        estimator: Any,
        export_path: AnyPath,
        checkpoint_path: str,
        eval_result: Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        raise NotImplementedError(f"{type(self).__name__} does not define export")


class LatestExporter(Exporter):
    """Exports every time, and keeps the newest few."""

    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Any,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if exports_to_keep is not None and exports_to_keep <= 0:
            raise ValueError("`exports_to_keep`, if provided, must be positive number")
        self._name, self._serving_input_receiver_fn = name, serving_input_receiver_fn
        self._assets_extra, self._as_text, self._exports_to_keep = assets_extra, as_text, exports_to_keep

    @property
    def name(self) -> str:
        return self._name

    def _wants(self, estimator: Any, eval_result: Results, is_the_final_export: bool) -> bool:
        return True

    def export(
        self,
        estimator: Any,
        export_path: AnyPath,
        checkpoint_path: str,
        eval_result: Results,
        is_the_final_export: bool,
    ) -> bytes | None:
        if not self._wants(estimator, eval_result, is_the_final_export):
            return None
        exported = estimator.export_saved_model(
            export_path,
            self._serving_input_receiver_fn,
            assets_extra=self._assets_extra,
            as_text=self._as_text,
            checkpoint_path=checkpoint_path,
        )
        garbage_collect_exports(export_path, self._exports_to_keep)
        return exported


class FinalExporter(LatestExporter):
    def __init__(
        self,
        name: str,
        serving_input_receiver_fn: Any,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
    ) -> None:
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep=None)

    def _wants(self, estimator: Any, eval_result: Results, is_the_final_export: bool) -> bool:
        return is_the_final_export


def loss_smaller(best_eval_result: Results, current_eval_result: Results) -> bool:
    for name, results in ("best_eval_result", best_eval_result), ("current_eval_result", current_eval_result):
        if not results or LOSS_METRIC_KEY not in results:
            raise ValueError(f"{name} cannot be empty or no loss is found in it.")
    return best_eval_result[LOSS_METRIC_KEY] > current_eval_result[LOSS_METRIC_KEY]


class BestExporter(LatestExporter):
    """Exports a result that beats all before it, those in earlier runs' event files too."""

    def __init__(
        self,
        name: str = "best_exporter",
        serving_input_receiver_fn: Any = None,
        event_file_pattern: str | None = "eval/*.tfevents.*",
        compare_fn: Callable[..., bool] = loss_smaller,
        assets_extra: dict[str, str] | None = None,
        as_text: bool = False,
        exports_to_keep: int | None = 5,
    ) -> None:
        if compare_fn is None:
            raise ValueError("`compare_fn` must not be None.")
        if set(fn_args(compare_fn)) != {"best_eval_result", "current_eval_result"}:
            raise ValueError(f"compare_fn ({compare_fn}) must take just best_eval_result and current_eval_result.")
        super().__init__(name, serving_input_receiver_fn, assets_extra, as_text, exports_to_keep)
        self._event_file_pattern, self._compare_fn = event_file_pattern, compare_fn
        self._model_dir: str | None = None
        self._best_eval_result: Results | None = None

    def _wants(self, estimator: Any, eval_result: Results, is_the_final_export: bool) -> bool:
        if self._event_file_pattern and self._model_dir != estimator.model_dir:
            self._model_dir, self._best_eval_result = estimator.model_dir, None
            for step, results in results_in(os.path.join(glob.escape(estimator.model_dir), self._event_file_pattern)):
                if step != eval_result.get("global_step"):  # This evaluation is in the files already.
                    self._improves(results)
        return self._improves(eval_result)

    def _improves(self, results: Results) -> bool:
        best = self._best_eval_result
        if best is not None and not self._compare_fn(best_eval_result=best, current_eval_result=results):
            return False
        self._best_eval_result = results
        return True
