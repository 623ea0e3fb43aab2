"""What a module's imports say about the rewrites that it needs."""

import ast
import math

from stillflow.compat.old_libraries import table

_ARRAY_LIBRARIES = frozenset({"numpy", "scipy", "tensorflow", "keras", "pandas", "sklearn", "cv2", "h5py", "pylab"})
_USUAL_NAMES = {"np": "numpy", "numpy": "numpy", "tf": "tensorflow", "pd": "pandas", "nx": "networkx"}
_MATH_OF_SEQUENCES = frozenset({"fsum", "prod", "dist", "sumprod"})


class Survey:
    def __init__(self, tree: ast.AST) -> None:
        self._libraries: set[str] = set()
        self._imported: set[str] = set()
        self._modules: dict[str, set[str]] = {}  # What `import` statements bind each name to.
        self._math: set[str] = set()
        self._has_star = not isinstance(tree, ast.Module)
        for node in ast.walk(tree):
            match node:
                case ast.Import(aliases):
                    for alias in aliases:
                        top = alias.name.partition(".")[0]
                        self._libraries.add(top)
                        self._modules.setdefault(alias.asname or top, set()).add(alias.name if alias.asname else top)
                case ast.ImportFrom(module, aliases):
                    self._note_from(module or "", {alias.asname or alias.name for alias in aliases})
                case ast.Name(name) if name in _USUAL_NAMES:
                    self._libraries.add(_USUAL_NAMES[name])
                    self._imported.add(name)
        self.uses_arrays = not self._libraries.isdisjoint(_ARRAY_LIBRARIES)
        self._methods = table.methods_of(self._libraries | ({"numpy", "scipy"} if self.uses_arrays else set()))

    def _note_from(self, module: str, names: set[str]) -> None:
        self._libraries.add(module.partition(".")[0])
        self._imported |= names
        self._has_star |= "*" in names
        if module == "math":
            self._math |= set(dir(math)) if "*" in names else names

    def may_be_restored(self, owner: ast.expr, name: str) -> bool:
        """Whether `owner.name` may be a row of the table. Common names count only where the library is in sight."""
        if name in table.REMOVED_NAMES or name in self._methods:
            return True
        if isinstance(owner, ast.Name) and owner.id in self._modules:
            modules = self._modules[owner.id]
            if not any(module.startswith("six.") for module in modules):  # These go by other names.
                return any(table.find(module, name) for module in modules)
        while isinstance(owner, ast.Attribute):
            owner = owner.value
        is_module = isinstance(owner, ast.Name) and (
            owner.id in self._imported or owner.id in self._modules or self._has_star
        )
        return is_module and name in table.CHANGED_FUNCTIONS

    def takes_numbers(self, function: ast.expr) -> bool:
        match function:
            case ast.Name("int" | "float" | "complex") | ast.Attribute(ast.Name(), "int" | "float"):
                return True
            case ast.Attribute(ast.Name("math") | ast.Attribute(attr="math"), name):
                return name not in _MATH_OF_SEQUENCES
            case ast.Name(name):
                return name in self._math and name not in _MATH_OF_SEQUENCES
        return False
