"""What a system implements, and what it is given. All is imported on first use, so that listing systems is quick."""

from typing import TYPE_CHECKING

from ..datasets.common.exports import lazy_exports

if TYPE_CHECKING:
    from .base import Context, Extraction, Ranking, Response, Settings, System, Usage
    from .stages import Stage

__all__ = ["Context", "Extraction", "Ranking", "Response", "Settings", "Stage", "System", "Usage"]

__getattr__ = lazy_exports(
    __name__,
    {
        "Context": ".base",
        "Extraction": ".base",
        "Ranking": ".base",
        "Response": ".base",
        "Settings": ".base",
        "Stage": ".stages",
        "System": ".base",
        "Usage": ".base",
    },
)
