"""The import hook that serves `tensorflow` and everything below it."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class TensorFlowFinder:
    """Both finder and loader. It imports the tables late, since many processes never ask for TensorFlow."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("tensorflow", "tensorflow_estimator"):  # Both have the same paths.
            return None
        from stillflow.compat import lazy_module, tables, tree

        namespace = tree.load().find(name)
        if namespace is None:
            # `importlib.util.find_spec` and the idiom `__import__(..., fromlist=[""])` need the quiet answer.
            if _asked_by_an_import() and not name.endswith("."):
                # With `name=` set, `from ... import` would replace this error with its own.
                raise ModuleNotFoundError(f"No module named {name!r}: {lazy_module.not_provided(name)}")
            return None
        loader: Any = self  # Deriving from `importlib.abc.Loader` would slow every start-up.
        spec = ModuleSpec(name, loader, origin="stillflow", loader_state=namespace, is_package=True)
        if name == "tensorflow":  # Programs print `tf.__file__`.
            spec.origin, spec.has_location = tables.__file__, True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        from stillflow.compat.lazy_module import LazyNames

        assert module.__spec__ is not None
        namespace = module.__spec__.loader_state
        if namespace.stand_in or namespace.path != module.__name__:
            sys.modules[module.__name__] = importlib.import_module(namespace.stand_in or namespace.path)
        else:
            names = LazyNames(module, namespace)
            vars(module).update(__getattr__=names.get, __dir__=names.names)


_FINDER = TensorFlowFinder()


def _asked_by_an_import() -> bool:
    # Above this frame are our `find_spec`, importlib's loop over the finders, and whoever called that.
    caller = sys._getframe(2).f_back
    return caller is not None and caller.f_code.co_name == "_find_and_load_unlocked"


def refuse_another_tensorflow() -> None:
    module = sys.modules.get("tensorflow")
    if module is not None and getattr(module, "__loader__", None) is not _FINDER:
        raise RuntimeError(
            f"Another TensorFlow is already imported: {module!r}. Call stillflow.install() before anything "
            "imports tensorflow; in a notebook, restart the kernel first."
        )


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
