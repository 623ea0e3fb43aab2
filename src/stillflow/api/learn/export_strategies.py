"""When and how an `Experiment` exports."""

from __future__ import annotations

import os
from collections import namedtuple
from collections.abc import Callable
from typing import Any

from stillflow.api.callables import fn_args
from stillflow.api.estimator.estimator import Estimator as CoreEstimator
from stillflow.api.estimator.eval_records import results_in
from stillflow.api.estimator.export.exporters import garbage_collect_exports, loss_smaller
from stillflow.api.estimator.export.receivers import build_parsing_serving_input_receiver_fn
from stillflow.api.estimator.export.saved_models import export_timestamps
from stillflow.api.feature_columns.contrib_models import create_feature_spec_for_parsing
from stillflow.api.learn.exports import build_parsing_serving_input_fn
from stillflow.api.saving.state import latest_checkpoint
from stillflow.formats.paths import AnyPath, local_path

ExportPath = namedtuple("ExportPath", "path export_version")


class ExportStrategy(namedtuple("ExportStrategy", "name export_fn strip_default_attrs", defaults=[None])):
    def export(self, estimator: Any, export_path: Any, checkpoint_path: Any = None, eval_result: Any = None) -> Any:
        names = fn_args(self.export_fn)
        if "eval_result" in names and "checkpoint_path" not in names:
            raise ValueError("An export_fn accepting eval_result must also accept checkpoint_path.")
        offered = {
            "checkpoint_path": checkpoint_path,
            "eval_result": eval_result,
            "strip_default_attrs": self.strip_default_attrs,
        }
        return self.export_fn(estimator, export_path, **{name: offered[name] for name in names if name in offered})


def get_most_recent_export(export_dir_base: AnyPath) -> ExportPath | None:
    base = local_path(export_dir_base)
    timestamps = export_timestamps(base)
    return ExportPath(os.path.join(base, str(timestamps[-1])), timestamps[-1]) if timestamps else None


def make_export_strategy(
    serving_input_fn: Callable[[], Any],
    default_output_alternative_key: str | None = None,
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    def export_fn(
        estimator: Any, export_dir_base: Any, checkpoint_path: Any = None, strip_default_attrs: Any = False
    ) -> Any:
        choice = {}
        if default_output_alternative_key is not None:
            if isinstance(estimator, CoreEstimator):
                raise ValueError("default_output_alternative_key is not supported in core Estimator.")
            choice["default_output_alternative_key"] = default_output_alternative_key
        exported = estimator.export_savedmodel(
            export_dir_base,
            serving_input_fn,
            assets_extra=assets_extra,
            as_text=as_text,
            checkpoint_path=checkpoint_path,
            strip_default_attrs=bool(strip_default_attrs),
            **choice,
        )
        garbage_collect_exports(export_dir_base, exports_to_keep)
        return exported

    return ExportStrategy("Servo", export_fn, strip_default_attrs)


def make_parsing_export_strategy(
    feature_columns: Any,
    default_output_alternative_key: str | None = None,
    assets_extra: dict[str, str] | None = None,
    as_text: bool = False,
    exports_to_keep: int | None = 5,
    target_core: bool = False,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    build = build_parsing_serving_input_receiver_fn if target_core else build_parsing_serving_input_fn
    input_fn = build(create_feature_spec_for_parsing(feature_columns))
    return make_export_strategy(
        input_fn, default_output_alternative_key, assets_extra, as_text, exports_to_keep, strip_default_attrs
    )


class BestModelSelector:
    """`compare_fn` takes the best results so far and the new ones, and says whether the new ones are better."""

    def __init__(self, event_file_pattern: str | None = None, compare_fn: Any = None) -> None:
        self._is_better = compare_fn or loss_smaller
        self._best: Any = None
        for _, results in results_in(event_file_pattern) if event_file_pattern else ():
            self.update("recorded", results)

    def update(self, checkpoint_path: str, eval_result: Any) -> tuple[str, Any]:
        """The arguments if they are the best so far, and otherwise an empty path and None."""
        if not checkpoint_path:
            raise ValueError("Checkpoint path is empty.")
        if eval_result is None:
            raise ValueError(f"{checkpoint_path} has empty evaluation results.")
        if self._best is not None and not self._is_better(self._best, eval_result):
            return "", None
        self._best = eval_result
        return checkpoint_path, eval_result


def make_best_model_export_strategy(
    serving_input_fn: Callable[[], Any],
    exports_to_keep: int | None = 1,
    model_dir: str | None = None,
    event_file_pattern: str | None = None,
    compare_fn: Any = None,
    default_output_alternative_key: str | None = None,
    strip_default_attrs: bool | None = None,
) -> ExportStrategy:
    """Exports into a folder that is named after the checkpoint."""
    inner = make_export_strategy(
        serving_input_fn, default_output_alternative_key, None, False, exports_to_keep, strip_default_attrs
    )
    pattern = os.path.join(model_dir, event_file_pattern) if model_dir and event_file_pattern else None
    selector = BestModelSelector(pattern, compare_fn)

    def export_fn(estimator: Any, export_dir_base: Any, checkpoint_path: Any, eval_result: Any = None) -> Any:
        best, results = selector.update(checkpoint_path or latest_checkpoint(estimator.model_dir) or "", eval_result)
        if not best:
            return ""
        return inner.export(estimator, os.path.join(local_path(export_dir_base), os.path.basename(best)), best, results)

    return ExportStrategy("best_model", export_fn)
