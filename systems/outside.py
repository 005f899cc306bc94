"""Systems that are not ours: a class in a file, or an entry point of an installed package."""

import hashlib
import inspect
import sys
import traceback
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

from ..datasets.digest import digest
from ..datasets.errors import InputError, unknown
from ..datasets.model import Task
from ..datasets.reading import File
from .base import Settings, System
from .neighbours import Neighbours


def from_entry_point(point: EntryPoint) -> type[System[Any]]:
    """Its fingerprint covers every Python file of its package, so an editable install is safe too."""
    try:
        found = point.load()
    except Exception as error:
        raise InputError(f"Cannot load the system '{point.name}' from {point.value}: {error!r}.") from error
    top = Path(inspect.getfile(sys.modules[point.module]))
    for _ in range(point.module.count(".") - (top.name != "__init__.py")):
        top = top.parent
    packaged = "." in point.module or top.name == "__init__.py"
    return _checked(found, point.value, sorted(top.parent.rglob("*.py")) if packaged else [top])


def from_file(target: str) -> type[System[Any]]:
    """Its fingerprint covers the file, and the modules beside it that it imports."""
    name, _, attribute = target.rpartition(":")
    if not name.lower().endswith(".py"):
        raise InputError(f"Name the class too, as in {target.removesuffix(':')}:MyClass.")
    path = Path(name).expanduser().resolve()
    source = File.read(Path(name).expanduser()).content
    neighbours = Neighbours(path)
    neighbours.activate()
    module = sys.modules[f"crsbench_user_{digest(str(path))}"] = ModuleType(f"crsbench_user_{digest(str(path))}")
    module.__file__, before = str(path), set(sys.modules)
    try:
        exec(compile(source, path, "exec"), vars(module))  # not through import, whose bytecode can outlive an edit
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        raise InputError(f"Cannot load {name}{f', line {lines[-1]}' if lines else ''}: {_kind(error)}.") from error
    neighbours.add_loaded(sys.modules.keys() - before)
    if attribute not in vars(module):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{name}: {unknown('class', attribute, own)}")
    system = _checked(vars(module)[attribute], target, [path, *sorted(neighbours.files.values())])

    def start(self: System[Any], settings: Settings) -> None:
        neighbours.activate()
        system.__init__(self, settings)

    return type(system.__name__, (system,), {"__init__": start})


def _kind(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _checked(found: object, target: str, files: list[Path]) -> type[System[Any]]:
    if not (isinstance(found, type) and issubclass(found, System)):
        raise InputError(f"{target} is not a subclass of crsbench.systems.System.")
    if inspect.isabstract(found):
        raise InputError(f"{target} lacks the methods {', '.join(sorted(found.__abstractmethods__))}.")
    tasks = getattr(found, "tasks", None)
    if not (isinstance(tasks, tuple | list) and tasks and {*tasks} <= {*get_args(Task)}):
        raise InputError(f"""{target} needs a line such as tasks = ("recommend",), from {get_args(Task)}.""")
    source = digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])
    return type(found.__name__, (found,), {"source": source, "tasks": tuple(tasks)})
