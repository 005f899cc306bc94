"""Loads a user's class from a file or an entry point, with a fingerprint of its code."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Iterable
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType

from ..common.digest import digest
from ..common.errors import InputError, unknown
from ..files.reading import File
from .local_modules import LocalModules


def load_entry_point(point: EntryPoint, kind: str) -> tuple[object, str]:
    """The object, and a fingerprint of every Python file of its package, so that an editable install is safe too."""
    try:
        found = point.load()
    except Exception as error:
        raise InputError(f"Cannot load the {kind} '{point.name}' from {point.value}: {error!r}.") from error
    top = Path(inspect.getfile(sys.modules[point.module]))
    for _ in range(point.module.count(".") - (top.name != "__init__.py")):
        top = top.parent
    packaged = "." in point.module or top.name == "__init__.py"
    return found, _fingerprint(sorted(top.parent.rglob("*.py")) if packaged else [top])


def load_file(target: str) -> tuple[object, str, LocalModules]:
    """The object that `file.py:Class` names, a fingerprint of its code, and the modules beside it that it imports."""
    name, _, attribute = target.rpartition(":")
    if not name.lower().endswith(".py"):
        raise InputError(f"Name the class too, as in {target.removesuffix(':')}:MyClass.")
    path = Path(name).expanduser().resolve()
    source = File.read(Path(name)).content
    module = ModuleType(f"crsbench_user_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    modules = LocalModules(path)
    with modules.in_use():
        before = set(sys.modules)
        try:
            exec(compile(source, path, "exec"), vars(module))  # not through import, whose bytecode can outlive an edit
        except Exception as error:
            raise InputError(f"Cannot load {name}{_line(error, path)}: {type(error).__name__}: {error}.") from error
        modules.add_loaded(sys.modules.keys() - before)
    if attribute not in vars(module):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{name}: {unknown('class', attribute, own)}")
    return vars(module)[attribute], _fingerprint([path, *sorted(modules.files.values())]), modules


def _line(error: Exception, path: Path) -> str:
    """`, line 12`: the last place in the file that the error passed through, if there is one."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f", line {lines[-1]}" if lines else ""


def _fingerprint(files: Iterable[Path]) -> str:
    return digest([hashlib.sha256(file.read_bytes()).hexdigest() for file in files])
