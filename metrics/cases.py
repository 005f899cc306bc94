"""What a metric is given: one example's prediction beside its label, as a protocol has prepared them."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from ..datasets.filters import Filter, FilterKey

StoredUsage = Mapping[str, Any]
"""The fields of a prediction's `Usage`."""


class CatalogueItem(NamedTuple):
    """An item, as a run folder has it.

    Attributes:
        id: What rankings call it.
        title: What people call it.
        popularity: How often it is a target in the training dialogues.
        attributes: Its values by key, without prose such as a plot. Where no item has attributes, the key `neighbour`
            holds the nodes next to it in the graph. It is None in a run from crsbench 0.1.
    """

    id: str
    title: str
    popularity: int = 0
    attributes: Mapping[str, Sequence[str]] | None = None


class RankingCase(NamedTuple):
    """An example of `recommend`.

    Attributes:
        id: The example's id.
        dialogue: Its dialogue's id.
        ranking: Item ids, best first. Under `novel` the mentioned items are gone. A name from a file that is no item
            keeps its place, under an id that is not in the catalogue.
        targets: The right items that the protocol scores. There is at least one.
        ranks: Each target's place in the ranking, from 1. It is infinite for one that the ranking lacks.
        mentioned: The items of the earlier turns, latest first.
        catalogue: Every item, by id.
        turn: The number of the turn, from 0.
        usage: What the prediction cost, if the system says.
        filters: The customer's filters at this turn, by the labels. It is None if they do not say.
        filter_keys: The keys of those filters, by name, with their types and units.
    """

    id: str
    dialogue: str
    ranking: Sequence[str]
    targets: Sequence[str]
    ranks: Sequence[float]
    mentioned: Sequence[str]
    catalogue: Mapping[str, CatalogueItem]
    turn: int | None = None
    usage: StoredUsage | None = None
    filters: tuple[Filter, ...] | None = None
    filter_keys: Mapping[str, FilterKey] = MappingProxyType({})

    def top(self, k: int) -> list[CatalogueItem]:
        """The items in the first `k` places, without the places that hold no item of the catalogue."""
        return [self.catalogue[id] for id in self.ranking[:k] if id in self.catalogue]


class ResponseCase(NamedTuple):
    """An example of `respond`.

    Attributes:
        id: The example's id.
        dialogue: Its dialogue's id.
        response: What the system wrote, without its reasoning, and with `<movie>` for each item.
        reference: What the person wrote, with the same masks.
        response_tokens: The response as the protocol splits it for BLEU.
        reference_tokens: The reference, split in the same way.
        prepared: The response and the reference as the protocol gives them to ROUGE.
        protocol: `standard` or `paper`.
        turn: The number of the turn, from 0.
        usage: What the prediction cost, if the system says.
        targets: The items that the reference names. It is None in a run from crsbench 0.1.
        named: The items that the response names. It is None if the system wrote a mask in place of one.
        any_script: Whether the references are in another language than English, so that ROUGE must read all letters.
        judged: The scores that `bench judge` gave it, by the names of their metrics.
    """

    id: str
    dialogue: str
    response: str
    reference: str
    response_tokens: tuple[str, ...]
    reference_tokens: tuple[str, ...]
    prepared: tuple[str, str]
    protocol: str
    turn: int | None = None
    usage: StoredUsage | None = None
    targets: Sequence[str] | None = None
    named: Sequence[str] | None = None
    any_script: bool = False
    judged: Mapping[str, float] | None = None


class FilterCase(NamedTuple):
    """An example of `extract`.

    Attributes:
        id: The example's id.
        dialogue: Its dialogue's id.
        predicted: The (key, value) pairs that the system gave.
        wanted: The pairs of the label.
        matches: How many of the two the protocol matches, one to one.
        turn: With `--every-turn`, how many turns the query holds. Otherwise None, since it is a whole dialogue.
        usage: What the prediction cost, if the system says.
        extra: The predicted pairs that match none of the label's.
        lacking: The label's pairs that no predicted one matches.
    """

    id: str
    dialogue: str
    predicted: tuple[Filter, ...]
    wanted: tuple[Filter, ...]
    matches: int
    turn: int | None = None
    usage: StoredUsage | None = None
    extra: tuple[Filter, ...] = ()
    lacking: tuple[Filter, ...] = ()


class TalkCase(NamedTuple):
    """An example of `converse`: one talk with a simulated customer.

    Attributes:
        id: The talk's id.
        dialogue: The id of the dialogue that it starts from.
        target: The item that the customer wanted.
        lists: The ids that were shown in each round.
        success: Whether the last of those has the target.
        leaked: Whether the customer named the target before it was shown.
        shown: How many items a list could have.
        most_rounds: How many rounds the talk could have.
        catalogue: Every item, by id.
        turn: The number of the turn that it starts at, from 0.
        usage: What the system's part of the talk cost, if it says.
        judged: The scores that `bench judge` gave it, by the names of their metrics.
    """

    id: str
    dialogue: str
    target: str
    lists: Sequence[Sequence[str]]
    success: bool
    leaked: bool
    shown: int
    most_rounds: int
    catalogue: Mapping[str, CatalogueItem]
    turn: int | None = None
    usage: StoredUsage | None = None
    judged: Mapping[str, float] | None = None


Case = RankingCase | ResponseCase | FilterCase | TalkCase
