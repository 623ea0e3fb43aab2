"""The kinds of row in `compat/tables`.

A namespace is written as `tf` for the top level, and otherwise as its dotted path below `tensorflow`.
Its parents exist without being named. Lists are separated by whitespace.
"""

from typing import NamedTuple


class Row(NamedTuple):
    """Puts `names` of `stillflow.<module>` into each namespace of `into`. `public=ours` renames one."""

    module: str
    into: str
    names: str
    cached: bool = True  # False for a value that can change, which is then read at each use.


class Alias(NamedTuple):
    """Makes each namespace of `into` the same module object as `namespace`."""

    namespace: str
    into: str


class Variant(NamedTuple):
    """Gives each namespace of `into`, at every depth, the members of `namespace` that no row gives it."""

    namespace: str
    into: str


class Fallback(NamedTuple):
    """Looks up what the namespaces of `into` otherwise lack on `source`, and lists what its `dir` gives.

    `source` is written in full, as `package.module` or `package.module:object`.
    """

    source: str
    into: str
    is_whole: bool = False  # Importing gives `source` itself, for a module whose import or globals matter to programs.
