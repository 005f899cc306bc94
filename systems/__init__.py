"""What a system implements, and what it is given. All is imported on first use, so that listing systems is quick."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Context, Extraction, Ranking, Response, Settings, System, Usage
    from .stages import Stage

__all__ = ["Context", "Extraction", "Ranking", "Response", "Settings", "Stage", "System", "Usage"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".stages" if name == "Stage" else ".base", __name__), name)
