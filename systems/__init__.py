"""What a system implements, and what it is given. All is imported on first use, so that listing systems is quick."""

from typing import TYPE_CHECKING

from ..core.exports import lazy_exports

if TYPE_CHECKING:
    from ..core.stages import Stage
    from .base import Context, Extraction, Ranking, Response, Settings, System, Usage

__all__ = ["Context", "Extraction", "Ranking", "Response", "Settings", "Stage", "System", "Usage"]

__getattr__ = lazy_exports(__name__)
