"""Trivial baselines that had nothing to learn from. To beat one shows nothing, so none is anyone's rival."""

from ...systems.models.mentions.system import NOTHING_TO_LEARN
from ...systems.models.trivial import NOTHING_TO_COUNT
from .results import SystemScores


def is_untrained(entry: SystemScores) -> bool:
    """A run records that as one of its notes."""
    return entry.trivial and not {NOTHING_TO_LEARN, NOTHING_TO_COUNT}.isdisjoint(entry.record.notes)
