"""The modules that a user's file imports from its own folder."""

import ast
import importlib
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import ClassVar, NoReturn

import psutil


class _FromSource(SourceFileLoader):
    """Neither reads nor writes bytecode, which Python trusts after an edit of the same size in the same second."""

    def path_stats(self, path: str) -> NoReturn:
        raise OSError


class LocalModules:
    """The modules beside one plug-in's file.

    Two plug-ins may each have a `model.py` beside them, so only one file's modules are importable at a time.
    """

    _active: ClassVar["LocalModules | None"] = None

    def __init__(self, path: Path) -> None:
        self._folder = path.parent
        self.files: dict[str, Path] = {}
        """By module name: all that the file may import, also inside a function or through another such module."""
        self._modules: dict[str, ModuleType] = {}
        self._shared: set[str] = set()
        """The top-level names that the calling program has imported itself, and may have changed."""
        self._added_to_path = False
        self._follow(path, package="")

    def activate(self) -> None:
        """Let imports find these modules, as they are on disk now."""
        if LocalModules._active is self:
            return
        if LocalModules._active:
            LocalModules._active._deactivate()
        LocalModules._active = self
        started = psutil.Process().create_time()
        present = {name: file for name, file in self.files.items() if file.exists()}
        edited = {_top(name) for name, file in present.items() if file.stat().st_mtime >= started}
        self._shared = self._loaded() - edited
        self._take_loaded()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.modules.update(self._modules)
        self._added_to_path = str(self._folder) not in sys.path
        if self._added_to_path:
            sys.path.append(str(self._folder))
        importlib.invalidate_caches()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """For `sys.meta_path`: the module that Python would find, with a loader that reads its source."""
        places = self._folder / _top(name), self._folder / f"{name}.py"
        spec = PathFinder.find_spec(name, path) if any(place.exists() for place in places) else None
        if not (spec and spec.origin and spec.origin.endswith(".py")):
            return None
        if not any(map(Path(spec.origin).is_relative_to, places)):
            return None
        spec.loader = _FromSource(name, spec.origin)
        return spec

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Activate these modules for a block, and then the ones that were active before it."""
        before = LocalModules._active
        self.activate()
        try:
            yield
        finally:
            if before:
                before.activate()

    def add_loaded(self, names: set[str]) -> None:
        """Add those of the loaded modules that are the user's own, since their names may have been computed."""
        self.files |= {name: file for name in names if (file := self._local_file(sys.modules[name]))}

    def _deactivate(self) -> None:
        self._modules = self._take_loaded()
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        if self._added_to_path and str(self._folder) in sys.path:
            sys.path.remove(str(self._folder))

    def _loaded(self) -> set[str]:
        """The top-level names of the local modules that have been imported."""
        return {_top(name) for name in self.files if self._local_file(sys.modules.get(name))}

    def _take_loaded(self) -> dict[str, ModuleType]:
        """Remove the local modules and their packages from `sys.modules`, but for those that are shared."""
        tops = self._loaded() - self._shared
        return {name: sys.modules.pop(name) for name in list(sys.modules) if _top(name) in tops}

    def _follow(self, file: Path, package: str) -> None:
        for name in _imported_names(file, package):
            parts = name.split(".")
            for depth in range(1, len(parts) + 1):
                module, place = ".".join(parts[:depth]), self._folder.joinpath(*parts[:depth])
                source = next(filter(Path.is_file, (place / "__init__.py", Path(f"{place}.py"))), None)
                if source and module not in self.files:
                    self.files[module] = source
                    self._follow(source, module if source.name == "__init__.py" else module.rpartition(".")[0])

    def _local_file(self, module: ModuleType | None) -> Path | None:
        """The module's file, if that is under the folder, and neither ours nor in an environment kept there."""
        if module is None or module.__name__.startswith(("crsbench", "__main__")):
            return None
        file = Path(vars(module).get("__file__") or "/")
        libraries = [sys.base_prefix + "/lib", *site.getsitepackages(), site.getusersitepackages()]
        return file if file.is_relative_to(self._folder) and not any(map(file.is_relative_to, libraries)) else None


def _top(name: str) -> str:
    return name.partition(".")[0]


def _imported_names(file: Path, package: str) -> Iterator[str]:
    """The modules that a file's imports name, `import_module("name")` among them."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Python reports it when the file is imported
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                above = package.split(".")[: package.count(".") + 2 - level] if level else []
                yield from (".".join(filter(None, [*above, module, alias.name])) for alias in names)
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name(id="import_module" | "__import__"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield f"{package}{name}" if name.startswith(".") else name
