"""`tf.data.Options`. They permit another order or tune TensorFlow's threads and rewrites, so the elements that
stillflow gives are right under all of them."""

from __future__ import annotations

from typing import Any, ClassVar, Self


class _Options:
    _fields: ClassVar[dict[str, type]]

    def __init__(self) -> None:
        vars(self).update({name: kind() if issubclass(kind, _Options) else None for name, kind in self._fields.items()})

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            raise AttributeError(f'Cannot set the property "{name}" on {type(self).__name__}.')
        if not isinstance(value, self._fields[name]):
            raise TypeError(f'Property "{name}" must be of type {self._fields[name]}, got: {value!r}')
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def merge(self, options: Self) -> Self:
        """New options with the settings of both."""
        merged = type(self)()
        for name, ours in vars(self).items():
            theirs = getattr(options, name)
            if isinstance(ours, _Options):
                ours = ours.merge(theirs)
            elif ours is not None and theirs is not None and ours != theirs:
                raise ValueError(f"Cannot merge incompatible values ({ours} and {theirs}) of option: {name}")
            vars(merged)[name] = theirs if ours is None else ours
        return merged


class MapVectorizationOptions(_Options):
    _fields = {"enabled": bool, "use_choose_fastest": bool}


_REWRITES = """apply_default_optimizations autotune autotune_buffers filter_fusion filter_with_random_uniform_fusion
    hoist_random_uniform map_and_batch_fusion map_and_filter_fusion map_fusion map_parallelization noop_elimination
    parallel_batch shuffle_and_repeat_fusion"""


class OptimizationOptions(_Options):
    _fields = {
        **dict.fromkeys(_REWRITES.split(), bool),
        "autotune_algorithm": int,
        "autotune_cpu_budget": int,
        "map_vectorization": MapVectorizationOptions,
    }


class ThreadingOptions(_Options):
    _fields = {"max_intra_op_parallelism": int, "private_threadpool_size": int}


class DistributeOptions(_Options):
    _fields = {"auto_shard": bool, "num_devices": int}


class Options(_Options):
    _fields = {
        "experimental_autotune": bool,
        "experimental_deterministic": bool,
        "experimental_distribute": DistributeOptions,
        "experimental_optimization": OptimizationOptions,
        "experimental_slack": bool,
        "experimental_stateful_whitelist": list,
        "experimental_threading": ThreadingOptions,
    }
