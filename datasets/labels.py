"""Where the labels of a user's log come from, if they do not stand in the log itself."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..core.digest import digest
from .filters import Filter

Origin = Literal["person", "logged", "model"]
ORIGINS: tuple[Origin, ...] = ("person", "logged", "model")
"""The most trusted comes first."""
ORIGIN_FIELD = "label_origin"
"""The field of a dialogue that has its labels' origin, or `mixed`. Runs always keep it."""


class Proposal(NamedTuple):
    """One source's filters for a turn of the customer's."""

    origin: Origin
    filters: tuple[Filter, ...]
    extractor: str = ""
    """The name of the system, if the origin is `model`."""


class TurnSources(NamedTuple):
    """What is known of one turn's filters."""

    proposals: tuple[Proposal, ...]
    origin: Origin | None
    """That of the turn's label. None if the log has the label, or if the proposals leave it open."""

    @property
    def description(self) -> str:
        """The origin, in the words of a table."""
        if self.origin == "model":
            extractors = (proposal.extractor for proposal in self.proposals if proposal.origin == "model")
            return f"model-labelled by {' and '.join(extractors)}"
        return {"person": "checked by a person", "logged": "logged from tool calls", None: ""}[self.origin]


def turn_key(dialogue: str, said: Iterable[str]) -> str:
    """Names a turn by its dialogue's id and all that the customer has said, so no label outlives its words."""
    return digest(dialogue, list(said))
