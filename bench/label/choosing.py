"""Which chats are most worth a person's time: those with proposals that disagree, and those with rare keys."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from .turns import CustomerTurn

Chat = Sequence[CustomerTurn]


class Choice(NamedTuple):
    chat: Chat
    why: str


def most_useful(chats: Sequence[Chat], count: int) -> list[Choice]:
    """By turns, the chat with the most disputed turns, and the one with the rarest key. Those with neither come last.

    Ties go by a hash, so that the choice does not favour the oldest chats.
    """
    shuffled = sorted(chats, key=lambda chat: chat[0].key)
    disputed = sorted(filter(_disputed_turns, shuffled), key=_disputed_turns, reverse=True)
    by_dispute = (Choice(chat, "proposals disagree") for chat in disputed)
    others = (Choice(chat, "no filter proposed") for chat in shuffled)
    chosen: dict[str, Choice] = {}
    for choice in chain(*zip_longest(by_dispute, _by_rarity(shuffled)), others):
        if choice and len(chosen) < count:
            chosen.setdefault(choice.chat[0].key, choice)
    return list(chosen.values())


def is_disputed(turn: CustomerTurn) -> bool:
    return turn.sources.origin != "person" and len({proposal.filters for proposal in turn.sources.proposals}) > 1


def _disputed_turns(chat: Chat) -> int:
    return sum(map(is_disputed, chat))


def _by_rarity(chats: Sequence[Chat]) -> list[Choice]:
    """One chat for each key, the rarest first, and then a second for each, so that no key fills the sheet."""
    keys = [
        {pair.key for turn in chat for proposal in turn.sources.proposals for pair in proposal.filters}
        for chat in chats
    ]
    counts = Counter(key for of_chat in keys for key in of_chat)
    by_key: dict[str, list[Choice]] = {key: [] for key in sorted(counts, key=lambda key: (counts[key], key))}
    for chat, of_chat in zip(chats, keys, strict=True):
        if rarest := next((key for key in by_key if key in of_chat), None):
            by_key[rarest].append(Choice(chat, f"has {rarest}, as {counts[rarest]:,} of {len(chats):,} chats do"))
    return [choice for choices in zip_longest(*by_key.values()) for choice in choices if choice]
