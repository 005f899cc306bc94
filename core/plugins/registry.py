"""The one way to find a class: by a built-in name, by an installed package's entry point, or as `file.py:Class`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from inspect import isabstract
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ..errors import InputError, unknown
from .permission import announce_user_code

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .local_modules import LocalModules
    from .watching import Watch

T = TypeVar("T")


class BuiltIn(NamedTuple):
    """What is known of a built-in class without importing it."""

    target: str
    """`module:Class`."""
    summary: str
    tasks: tuple[str, ...] = ()
    variant: Mapping[str, Any] | None = None
    """For a system: the settings that make it a named variant of its class."""


@dataclass(frozen=True)
class Plugin(Generic[T]):
    """A class that a registry has found."""

    cls: type[T]
    source: str | None = None
    """A fingerprint of its code and of the files that it is known to read, or None if it is built in."""
    modules: LocalModules | None = None
    """The modules beside its file, if it is from one."""
    watch: Watch | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Run the class's code inside this block, so that it finds the modules beside its file, and is watched."""
        with self.modules.in_use() if self.modules else nullcontext(), self.watch() if self.watch else nullcontext():
            yield


@dataclass(frozen=True)
class Registry(Generic[T]):
    kind: str
    """What messages call such a class, as in "LLM back end"."""
    group: str
    """The name of the entry points' group."""
    base: type[Any]
    """`T`, which may be abstract."""
    base_name: str
    """How users import `base`."""
    built_in: Mapping[str, BuiltIn] = field(default_factory=dict)
    watched: bool = True
    """Whether what its plug-ins compute is stored, so that the files which they read must be watched."""

    def installed(self) -> dict[str, EntryPoint]:
        """The entry points, by their names in lower case. One that has a built-in name is left out."""
        from importlib.metadata import entry_points

        points = {point.name.lower(): point for point in entry_points(group=self.group)}
        return {name: point for name, point in points.items() if name not in self.built_in}

    def find(self, name: str) -> Plugin[T]:
        """Import the class. Raises `InputError` if it is unknown, does not load, or is no complete subclass."""
        key = name.strip().lower()
        if key in self.built_in:
            module, _, attribute = self.built_in[key].target.partition(":")
            return Plugin(getattr(import_module(module), attribute))

        from .loading import load_entry_point, load_file

        if names_a_file(name):
            announce_user_code(name)
            target, loaded = name, load_file(name, watched=self.watched)
        elif point := self.installed().get(key):
            announce_user_code(name)
            target, loaded = point.value, load_entry_point(point, self.kind, watched=self.watched)
        else:
            raise unknown(self.kind, name, [*self.built_in, *self.installed()])
        cls = self._checked(loaded.target, target)
        return Plugin(_watched(cls, loaded.watch) if loaded.watch else cls, loaded.source, loaded.modules, loaded.watch)

    def _checked(self, candidate: object, target: str) -> type[T]:
        if not (isinstance(candidate, type) and issubclass(candidate, self.base)):
            raise InputError(f"{target} is not a subclass of {self.base_name}.")
        if isabstract(candidate):
            raise InputError(f"{target} lacks the methods {', '.join(sorted(vars(candidate)['__abstractmethods__']))}.")
        return candidate


def _watched(user_class: type[Any], watch: Watch) -> type[Any]:
    """A subclass for which the files count as read that its arguments and its attributes name."""

    def start(self: object, *arguments: object, **named: object) -> None:
        watch.given([arguments, named])
        with watch():
            user_class.__init__(self, *arguments, **named)
            watch.holds([*vars(user_class).values(), *vars(self).values()])

    members = {"__init__": start, "__module__": __name__, "__doc__": user_class.__doc__}
    return type(user_class.__name__, (user_class,), members)


def names_a_file(name: str) -> bool:
    """Whether a name is meant as `file.py:Class`."""
    return ".py:" in name.lower() or name.lower().endswith(".py")
