"""`Session` and `InteractiveSession`."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

from stillflow.backends.memory import keep_freed_memory
from stillflow.graph import origin
from stillflow.graph.errors import invalid
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph
from stillflow.graph.stacks import defaults, pushed
from stillflow.graph.tensor import Tensor
from stillflow.runtime import devices, profiling, settings, step_stats
from stillflow.runtime.callables import OptionsCallable
from stillflow.runtime.feeds import Feeds
from stillflow.runtime.fetches import Fetches, cache_key
from stillflow.runtime.gpu.choice import CpuOrGpu
from stillflow.runtime.partial_run import PartialRun
from stillflow.runtime.plan import Plan
from stillflow.runtime.rounds import Rounds
from stillflow.runtime.state import Run, State

_MOST_PLANS = 1024
_RUNS_BEFORE_GROWTH_WARNING = 200
_handles = itertools.count()


class _Prepared(NamedTuple):
    feeds: Feeds
    fed: frozenset[Tensor]
    fetches: Fetches
    plan: Plan | CpuOrGpu


def _task_of(target: str | bytes) -> Any:
    from stillflow.runtime.cluster.tasks import task_of_target

    return task_of_target(target)


class Session:
    """Runs parts of one graph, and holds its variables and other state."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if not isinstance(target, str | bytes | None):
            raise TypeError(f"target must be a string, but got {type(target)}")
        if not isinstance(graph, Graph | None):
            raise TypeError(f"graph must be a tf.Graph, but got {type(graph)}")
        if config is not None and type(config).__name__ != "ConfigProto":
            raise TypeError(f"config must be a tf.ConfigProto, but got {type(config)}")
        self._graph = get_default_graph() if graph is None else graph
        task = _task_of(target) if target else None
        self._target, self._config = target or "", (config := config or (task and task.config))
        self._settings = settings.for_new_sessions.with_config(config) if config else settings.for_new_sessions
        self._state = State(self._settings, self._graph)
        if task:
            from stillflow.runtime.cluster.placement import Placement

            self._state.placement = Placement(task, bool(config and config.allow_soft_placement), self.close)
        keep_freed_memory()
        self._untimed_run = Run(self._state)
        self._prepared: dict[Hashable, _Prepared] = {}
        self._traced_plans: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._partial_runs: dict[str, PartialRun] = {}
        self._seen_version = self._seen_rewirings = 0
        self._growth: Counter[origin.Line | None] | None = Counter()
        self._defaults = contextlib.ExitStack()

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def graph_def(self) -> Any:
        return self._graph.as_graph_def(add_shapes=bool(self._config and self._config.graph_options.infer_shapes))

    @property
    def sess_str(self) -> bytes:
        return self._target.encode() if isinstance(self._target, str) else self._target

    @staticmethod
    def reset(target: str, containers: Sequence[str | bytes] | None = None, config: Any = None) -> None:
        """Drops the state that a cluster's tasks hold in these containers, and ends their sessions."""
        names = [name.decode() if isinstance(name, bytes) else name for name in containers or [""]]
        _task_of(target).reset_cluster(names)

    @property
    def _closed(self) -> bool:
        return self._state.closed

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """Computes the fetches, which may be nested, and returns their values in the same structure."""
        if feed_dict:
            return self._execute(self._prepare(fetches, tuple(feed_dict)), feed_dict.values(), options, run_metadata)
        return self._execute(self._prepare(fetches, ()), (), options, run_metadata)

    def make_callable(
        self, fetches: Any, feed_list: Sequence[Any] | None = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        if not isinstance(feed_list, list | tuple | None):
            raise TypeError("`feed_list` must be a list or tuple.")
        keys = tuple(feed_list or ())
        self._prepare(fetches, keys)

        def call(*values: Any, options: Any = None, run_metadata: Any = None) -> Any:
            if len(values) != len(keys):
                raise TypeError(f"The callable takes {len(keys)} feeds, but {len(values)} were given.")
            return self._execute(self._prepare(fetches, keys), values, options, run_metadata)

        return call

    def _make_callable_from_options(self, callable_options: Any) -> OptionsCallable:
        return OptionsCallable(self, callable_options)

    def run_until(self, should_stop: Callable[[], bool], fetches: Any) -> None:
        """Runs the fetches again and again for their effect, as a queue runner does, with little cost between runs."""
        if self._settings.timeout_ms:
            while not should_stop():
                self.run(fetches)
            return
        self._check_usable()
        wanted, run = Fetches(self._graph, fetches), Run(self._state)
        run.settings = run.apart().settings
        if isinstance(fetches, Operation) and (rounds := Rounds.of(fetches, run)):
            rounds.repeat(should_stop)
        else:
            Plan([], wanted.tensors, wanted.targets, run, run.settings).repeat(run, should_stop)

    def partial_run_setup(self, fetches: Any, feeds: Any = None) -> str:
        self._check_usable()
        keys = [] if feeds is None else feeds if isinstance(feeds, list | tuple) else [feeds]
        handle = f"partial run {next(_handles)}"
        self._partial_runs[handle] = PartialRun(Feeds(self._graph, keys).tensors, Fetches(self._graph, fetches))
        return handle

    def partial_run(self, handle: str, fetches: Any, feed_dict: Any = None) -> Any:
        self._check_usable()
        if handle not in self._partial_runs:
            raise invalid("Must run 'setup' before performing partial runs!")
        partial, feed_dict = self._partial_runs[handle], feed_dict or {}
        feeds, wanted = Feeds(self._graph, list(feed_dict)), Fetches(self._graph, fetches)
        fed = dict(zip(feeds.tensors, feeds.arrays(feed_dict.values())))
        results = partial.advance(fed, wanted, Run(self._state, self._settings.timeout_ms), self._settings)
        if partial.is_done:
            del self._partial_runs[handle]
        return wanted.pack(results, frozenset(fed))

    def _execute(self, prepared: _Prepared, values: Any, options: Any, run_metadata: Any) -> Any:
        feeds, fed, fetches, plan = prepared
        timeout_ms = (options is not None and options.timeout_in_ms) or self._settings.timeout_ms
        run = Run(self._state, timeout_ms) if timeout_ms else self._untimed_run
        if run_metadata is not None:
            run_metadata.Clear()
        if options is not None and (options.output_partition_graphs or options.debug_options.debug_tensor_watch_opts):
            plan = self._watched(prepared, run, options, run_metadata)
        if run_metadata is not None and options is not None and options.trace_level:
            return fetches.pack(self._traced(plan, run, feeds.arrays(values), run_metadata), fed)
        return fetches.pack(plan(run, feeds.arrays(values)), fed)

    def _watched(self, prepared: _Prepared, run: Run, options: Any, run_metadata: Any) -> Plan | CpuOrGpu:
        from stillflow.runtime.debugging import watches

        asked = self._graph, prepared.feeds.tensors, prepared.fetches
        plan, part = prepared.plan, watches.partition_graph(*asked)
        if options.debug_options.debug_tensor_watch_opts:
            plan = watches.watched_plan(*asked, run, self._settings, options.debug_options, part)
        if run_metadata is not None and options.output_partition_graphs:
            run_metadata.partition_graphs.append(part)
        return plan

    def change_settings(self, change: Callable[[settings.Settings], settings.Settings]) -> None:
        self._settings, self._prepared = change(self._settings), {}

    def _traced(self, plan: Plan | CpuOrGpu, run: Run, values: list[Any], run_metadata: Any) -> list[Any]:
        """Runs op by op, since compiled code has no start and end for each."""
        if plan not in self._traced_plans:
            self._traced_plans[plan] = plan.with_settings(
                dataclasses.replace(self._settings, native="off", profile=True)
            )
        recording = profiling.Recording()
        token = profiling.current.set(recording)
        try:
            results = self._traced_plans[plan](run, values)
        finally:
            profiling.current.reset(token)
        step_stats.fill(run_metadata.step_stats, recording.events)
        return results

    def list_devices(self) -> list[Any]:
        placement = self._state.placement
        prefix = placement.task.name.device_prefix if placement else devices.SESSION_PREFIX
        return devices.described(self._settings, prefix)

    def _prepare(self, structure: Any, feed_keys: tuple[Any, ...]) -> _Prepared:
        graph = self._graph
        if len(graph._nodes_by_name) != self._seen_version or graph.rewirings != self._seen_rewirings:
            self._notice_changes()
        key = cache_key(structure), feed_keys
        prepared = self._prepared.get(key)
        if prepared is None:
            self._check_usable()
            feeds, fetches = Feeds(graph, feed_keys), Fetches(graph, structure)
            plan = Plan(feeds.tensors, fetches.tensors, fetches.targets, self._untimed_run, self._settings)
            placed = CpuOrGpu(plan, feeds.tensors, self._settings) if self._state.may_have_gpu else plan
            prepared = _Prepared(feeds, frozenset(feeds.tensors), fetches, placed)
            if len(self._prepared) >= _MOST_PLANS:
                self._prepared = {}  # Those still in use come back at the price of planning them once more.
            self._prepared[key] = prepared
        return prepared

    def _check_usable(self) -> None:
        if self._state.placement:
            self._state.placement.check()
        if self._state.closed:
            raise RuntimeError("Attempted to use a closed Session.")
        if not self._graph.version:
            raise RuntimeError("The Session graph is empty. Add operations to the graph before calling run().")

    def _notice_changes(self) -> None:
        graph = self._graph
        if graph.rewirings != self._seen_rewirings:
            self._prepared = {}
        self._seen_version, self._seen_rewirings = graph.version, graph.rewirings
        if self._growth is None:
            return
        line = graph.newest_operation().origin
        self._growth[line] += 1
        if line is not None and self._growth[line] >= _RUNS_BEFORE_GROWTH_WARNING:
            self._growth = None
            message = "this line adds ops to the graph before every run. Build them once, outside the loop."
            warnings.warn_explicit(f"stillflow: {message}", UserWarning, line[0], line[1])

    def as_default(self) -> AbstractContextManager[Self]:
        return pushed(defaults.sessions, self)

    def close(self) -> None:
        self._state.close()
        self._prepared = {}
        self._partial_runs.clear()

    def __enter__(self) -> Self:
        self._defaults.enter_context(self._graph.as_default())
        self._defaults.enter_context(self.as_default())
        return self

    def __exit__(self, *exception: object) -> None:
        self._defaults.close()
        if Change.WITH_CLOSES_SESSION:
            self.close()


class InteractiveSession(Session):
    """A session that is the default until it is closed."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        self._defaults.enter_context(self.as_default())
        if graph is not None:
            self._defaults.enter_context(graph.as_default())

    def close(self) -> None:
        super().close()
        self._defaults.close()
