"""Which of a program's TensorFlow names stillflow lacks."""

import pkgutil

from stillflow.compat import tree


def absent_part(name: str) -> str | None:
    """The first part of a name such as `tf.nn.relu` that is lacking. Attributes of objects are not checked."""
    namespace = tree.load().root
    parts = name.split(".")
    for count, part in enumerate(parts[1:], 2):
        member = namespace.members.get(part)
        if isinstance(member, tree.Namespace):
            namespace = member
        elif member is not None or part in ("__file__", "__name__", "__path__", "__dict__"):
            return None
        else:
            sources = map(pkgutil.resolve_name, namespace.fallbacks)
            return None if any(hasattr(source, part) for source in sources) else ".".join(parts[:count])
    return None
