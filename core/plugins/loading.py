"""Loads a user's class from a file or an entry point, with a fingerprint of its code."""

import inspect
import sys
import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ..digest import digest, file_sha256
from ..errors import InputError, unknown
from ..reading import File
from .local_modules import LocalModules
from .watching import Watch

_imported_here: set[str] = set()
"""The installed packages that were first imported to load a watched plug-in, and not by the calling program."""


class Loaded(NamedTuple):
    target: object
    """What the name stands for, which should be a class."""
    source: str
    """A fingerprint of its code and, if it is watched, of the files that it is known to read."""
    modules: LocalModules | None
    watch: Watch | None


def load_entry_point(point: EntryPoint, kind: str, *, watched: bool) -> Loaded:
    """Load an entry point. Its fingerprint covers all Python files of its package, which may be edited in place."""
    package = point.module.partition(".")[0]
    if watched and (package in _imported_here or package not in sys.modules):
        _forget(package)
    try:
        watch = Watch(_folder_of(package)) if watched else None
        with watch() if watch else nullcontext():
            target = point.load()
    except Exception as error:
        raise InputError(f"Cannot load the {kind} '{point.name}' from {point.value}: {error!r}.") from error
    module = sys.modules[point.module]
    top = Path(inspect.getfile(module))
    for _ in range(point.module.count(".") - (top.name != "__init__.py")):
        top = top.parent
    packaged = "." in point.module or top.name == "__init__.py"
    return Loaded(target, _source(module, sorted(top.parent.rglob("*.py")) if packaged else [top], watch), None, watch)


def load_file(target: str, *, watched: bool) -> Loaded:
    """What `file.py:Class` names. Its code is that file, and the modules beside it that it imports."""
    name, _, attribute = target.rpartition(":")
    if not name.lower().endswith(".py"):
        raise InputError(f"Name the class too, as in {target.removesuffix(':')}:MyClass.")
    path = Path(name).expanduser().resolve()
    source = File.read(Path(name)).content
    module = ModuleType(f"crsbench_user_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    modules, watch = LocalModules(path), Watch(path.parent) if watched else None
    with modules.in_use(), watch() if watch else nullcontext():
        before = set(sys.modules)
        try:
            exec(compile(source, path, "exec"), vars(module))  # not through import, whose bytecode can outlive an edit
        except Exception as error:
            raise InputError(f"Cannot load {name}{_line(error, path)}: {type(error).__name__}: {error}.") from error
        modules.add_loaded(sys.modules.keys() - before)
    if attribute not in vars(module):
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{name}: {unknown('class', attribute, defined)}")
    code = [path, *sorted(modules.files.values())]
    return Loaded(vars(module)[attribute], _source(module, code, watch), modules, watch)


def _folder_of(package: str) -> Path:
    """Where an installed package's files are, or the folder that holds a lone module."""
    spec = find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {package!r}")
    inside = next(iter(spec.submodule_search_locations or ()), None)
    return (Path(inside) if inside else Path(spec.origin or "").parent).resolve()


def _forget(package: str) -> None:
    """Let the next import run the package's Python files again."""
    _imported_here.add(package)
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == package and str(getattr(module, "__file__", "")).endswith(".py"):
            del sys.modules[name]


def _source(module: ModuleType, code: Sequence[Path], watch: Watch | None) -> str:
    source = digest([file_sha256(file) for file in code])
    if watch:
        source = watch.loaded(source, code)
        watch.holds(vars(module).values())
    return source


def _line(error: Exception, path: Path) -> str:
    """`, line 12`: the last place in the file that the error passed through, if there is one."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f", line {lines[-1]}" if lines else ""
