"""The torch toolkit: a base class for trained systems, a ranker, a writer, encoders and the training loop.

Each name is imported on first use. `NeuralSystem` and the settings need no torch.
"""

from typing import TYPE_CHECKING

from ...core.exports import lazy_exports

if TYPE_CHECKING:
    from .batching import pad
    from .checkpoints import restore
    from .encoder import TextEncoder
    from .graph import GraphEncoder
    from .items import ItemScores
    from .ranker import Ranker
    from .settings import NeuralSettings, Schedule
    from .system import NeuralSystem
    from .training import Objective, train
    from .writer import Writer

__all__ = [
    "GraphEncoder",
    "ItemScores",
    "NeuralSettings",
    "NeuralSystem",
    "Objective",
    "Ranker",
    "Schedule",
    "TextEncoder",
    "Writer",
    "pad",
    "restore",
    "train",
]

__getattr__ = lazy_exports(__name__)
