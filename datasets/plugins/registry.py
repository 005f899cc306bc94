"""The one way to find a class: by a built-in name, by an installed package's entry point, or as `file.py:Class`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from importlib import import_module
from inspect import isabstract
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from ..common.errors import InputError, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from .local_modules import LocalModules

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
    """A fingerprint of its code, or None if it is built in."""
    modules: LocalModules | None = None
    """The modules beside its file, if it is from one."""

    def in_use(self) -> AbstractContextManager[None]:
        """Run the class's code inside this block, so that its imports find the modules beside its file."""
        return self.modules.in_use() if self.modules else nullcontext()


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
            found, source, modules = load_file(name)
            return Plugin(self._checked(found, name), source, modules)
        installed = self.installed()
        if key not in installed:
            raise unknown(self.kind, name, [*self.built_in, *installed])
        found, source = load_entry_point(installed[key], self.kind)
        return Plugin(self._checked(found, installed[key].value), source)

    def _checked(self, found: object, target: str) -> type[T]:
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise InputError(f"{target} is not a subclass of {self.base_name}.")
        if isabstract(found):
            raise InputError(f"{target} lacks the methods {', '.join(sorted(vars(found)['__abstractmethods__']))}.")
        return found


def names_a_file(name: str) -> bool:
    """Whether a name is meant as `file.py:Class`."""
    return ".py:" in name.lower() or name.lower().endswith(".py")
