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
    """Each chat counts for its rarest key. A key that half as many chats have gets twice the places."""
    keys = [
        {pair.key for turn in chat for proposal in turn.sources.proposals for pair in proposal.filters}
        for chat in chats
    ]
    counts = Counter(key for of_chat in keys for key in of_chat)
    taken, ranked = Counter[str](), []
    for chat, of_chat in zip(chats, keys, strict=True):
        if of_chat:
            rarest = min(of_chat, key=lambda key: (counts[key], key))
            taken[rarest] += 1
            why = f"has {rarest}, as {counts[rarest]:,} of {len(chats):,} chats do"
            ranked.append((taken[rarest] * counts[rarest], Choice(chat, why)))
    return [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]
