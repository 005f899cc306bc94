"""Makes a user's class ready to run as a system."""

from collections.abc import Callable
from typing import Any

from ..core.plugins.registry import Plugin
from ..datasets.model import checked_tasks
from .base import Settings, System

_WATCHED = ("check", "revisions", "stages", "fit", "predict")


def as_system(plugin: Plugin[System[Any]], name: str, load: Callable[[], type[System[Any]]]) -> type[System[Any]]:
    """A subclass that knows its fingerprint. Making an instance activates the modules beside its file.

    `load` gives such a class from a new import.
    """
    user_class, watch = plugin.cls, plugin.watch
    assert watch
    called: set[str] = set()
    if plugin.modules:
        plugin.modules.activate()  # its settings are validated before there is an instance

    def start(self: System[Any], settings: Settings) -> None:
        if plugin.modules:
            plugin.modules.activate()
        user_class.__init__(self, settings)

    def watched(method: str) -> Callable[..., Any]:
        def call(self: System[Any], *arguments: Any, **named: Any) -> Any:
            called.add(method)
            with watch():
                result = getattr(super(system, self), method)(*arguments, **named)
                if method == "fit":
                    watch.holds(vars(self).values())
            return result

        return call

    def unused(cls: type[System[Any]]) -> type[System[Any]]:
        return cls if "predict" not in called and watch.is_current() else load()

    members = {
        "source": plugin.source,
        "tasks": checked_tasks(getattr(user_class, "tasks", None), name),
        "__init__": start,
        "_unused": classmethod(unused),
    }
    system: Any = type(user_class.__name__, (user_class,), members | {method: watched(method) for method in _WATCHED})
    return system  # type: ignore[no-any-return]


def unused(system: type[System[Any]]) -> type[System[Any]]:
    """The class for a new run. A plug-in is imported again if it has seen a query, or if one of its files has changed.

    Its class or its modules could otherwise hold the later turns of the dialogues that it is about to be asked.
    """
    return getattr(system, "_unused", lambda: system)()
