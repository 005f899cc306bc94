"""Public names that a package imports on first use, so that importing the package is quick."""

import ast
import inspect
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module


def lazy_exports(package: str) -> Callable[[str], object]:
    """A `__getattr__` that imports a name of the package's `__all__` as its `if TYPE_CHECKING:` block does."""

    def import_name(name: str) -> object:
        if name not in sys.modules[package].__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(_modules_by_name(package)[name], package), name)

    return import_name


@cache
def _modules_by_name(package: str) -> dict[str, str]:
    """For each `from MODULE import NAME` in the package's `__init__.py`: the module, as it is written there."""
    tree = ast.parse(inspect.getsource(sys.modules[package]))
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {alias.name: "." * node.level + (node.module or "") for node in imports for alias in node.names}
