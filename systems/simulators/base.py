"""The contract between the harness and a simulated customer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...datasets import Item, TrainingData, Turn
from ..base import Context


class Talk(NamedTuple):
    """A talk in which the customer is to answer, since what they want has not been shown yet.

    Attributes:
        id: The same in every round.
        turns: The real context and all that has been said since. The last turn is the recommender's.
        target: The item that the customer wants.
        shown: The items of the last turn.
        round: The number of lists that have been shown, from 1.
    """

    id: str
    turns: Sequence[Turn]
    target: Item
    shown: Sequence[Item]
    round: int


class Simulator(ABC):
    """A customer who wants one item. The harness ends a talk when that item is shown, so a simulator only says no.

    Subclass it and write `answer`. Name the subclass as `--simulator file.py:Class`, or offer it as an entry point in
    `crsbench.simulators`.

    Attributes:
        data: The training data, with the catalogue and the graph, from `prepare` on.
        context: The run's context. Draw everything random from its `seed` and the talk's id.
    """

    def prepare(self, data: TrainingData, context: Context) -> None:
        """Get ready for the talks of one run. A subclass that writes this must call it too."""
        self.data, self.context = data, context

    @abstractmethod
    def answer(self, talks: Sequence[Talk]) -> Sequence[str]:
        """Answer one round of several talks.

        Args:
            talks: Answer each by itself, so that a resumed run gives the same talks.

        Returns:
            What the customer says in each. The harness finds the items and entities in it.
        """

    def llms(self) -> Mapping[str, str]:
        """The harness's own: the LLMs that it calls, by role."""
        return {}

    def revisions(self, context: Context) -> Mapping[str, str]:
        """The harness's own: the exact versions of those, and of its prompts."""
        return {}
