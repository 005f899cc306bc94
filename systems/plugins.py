"""Makes a user's class ready to run as a system."""

from typing import Any

from ..datasets.model import checked_tasks
from ..datasets.plugins.registry import Plugin
from .base import Settings, System


def as_system(plugin: Plugin[System[Any]], name: str) -> type[System[Any]]:
    """A subclass that knows its code's fingerprint. Making an instance activates the modules beside its file."""
    own = plugin.cls
    if plugin.modules:
        plugin.modules.activate()  # its settings are validated before there is an instance

    def start(self: System[Any], settings: Settings) -> None:
        if plugin.modules:
            plugin.modules.activate()
        own.__init__(self, settings)

    tasks = checked_tasks(getattr(own, "tasks", None), name)
    return type(own.__name__, (own,), {"source": plugin.source, "tasks": tasks, "__init__": start})
