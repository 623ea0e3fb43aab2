"""Makes the cells of a running notebook, and the modules beside it, old code."""

import ast
import os
from typing import Any

from stillflow.compat import old_code
from stillflow.compat.old_code import source_pass


class _OldCells:
    def visit(self, tree: ast.Module) -> Any:
        return source_pass.rewrite(tree)


def install(shell: Any) -> None:
    if not old_code.is_active():
        old_code.activate([os.getcwd()])
    if not any(isinstance(transformer, _OldCells) for transformer in shell.ast_transformers):
        shell.ast_transformers.append(_OldCells())
