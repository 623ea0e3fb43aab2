"""The built-ins that rewritten code calls."""

import builtins

from stillflow.compat.old_code import dynamic, generators
from stillflow.compat.old_libraries import lookup, operators


def install() -> None:
    helpers = {
        "type": type,
        "int": int,
        "plain": operators.PLAIN,
        "builtin": dynamic.old_builtin,
        "until_stopped": generators.until_stopped,
        "attribute": lookup.attribute,
        "import_from": lookup.import_from,
        "import_all": lookup.import_all,
        "scalar": operators.scalar,
        "scalars": operators.scalars,
        "truth": operators.truth,
        "indexable": operators.indexable,
        "store": operators.store,
        "operand": operators.operand,
        **operators.ARITHMETIC,
    }
    vars(builtins).update({f"@{name}": helper for name, helper in helpers.items()})
