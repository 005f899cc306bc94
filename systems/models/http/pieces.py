"""Makes one answer from a stream's events, which may be deltas, may repeat all so far, or may end with the whole."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from thefuzz import fuzz

from ....datasets import InputError
from .settings import StreamMode

_NEARLY_THE_SAME = 80
"""From this `fuzz.ratio`, a last event may be an edited copy of the text before it."""
_SHORTEST_COPY = 8
"""The fewest characters of a text that counts as a copy. Shorter deltas are often alike by chance."""


class Piece(NamedTuple):
    """What one event has of the answer."""

    type: str
    value: Any


def whole_text(pieces: Sequence[Piece], mode: StreamMode) -> str:
    """The answer's text. Raises `InputError` if `mode` is `auto` and the pieces have two readings."""
    filled = [piece for piece in pieces if piece.value]
    texts: list[str] = [piece.value for piece in filled]
    if mode == "join" or len(texts) < 2:
        return "".join(texts)
    if mode == "last" or _ends_with_the_whole(filled):
        return texts[-1]
    if len(types := list(dict.fromkeys(piece.type for piece in filled))) > 1:
        raise _two_readings(f"events of the types {', '.join(types[:5])} hold text", filled[-1].type)
    if _may_repeat(texts):
        raise _two_readings("some events repeat the text before them, and some change it")
    return "".join(texts)


def whole_list(pieces: Sequence[Piece], mode: StreamMode) -> list[str]:
    """The answer's list. Raises `InputError` if `mode` is `auto` and the last list may be only a part."""
    lists: list[list[str]] = [piece.value for piece in pieces if piece.value] or [[]]
    if mode == "join":
        return [name for names in lists for name in names]
    if mode == "auto":
        _require_whole_last(lists)
    return lists[-1]


def whole_filters(pieces: Sequence[Piece], mode: StreamMode) -> dict[str, list[str]]:
    """The answer's filters. Raises `InputError` if `mode` is `auto` and the last filters may be only a part."""
    states: list[dict[str, list[str]]] = [piece.value for piece in pieces]
    if mode == "join":
        joined: dict[str, list[str]] = {}
        for key, values in (pair for state in states for pair in state.items()):
            joined.setdefault(key, []).extend(values)
        return joined
    if mode == "auto":
        _require_whole_last(states)
    return states[-1]


def _require_whole_last(parts: Sequence[Collection[str]]) -> None:
    """A later ranking or state shares something with an earlier one. A delta does not."""
    earlier = {name for part in parts[:-1] for name in part}
    if earlier and earlier.isdisjoint(parts[-1]):
        raise _two_readings("its last event has nothing of the earlier ones")


def _ends_with_the_whole(pieces: Sequence[Piece]) -> bool:
    """Whether each text goes on from the one before, or the last starts with all the deltas of one type."""
    last = _unspaced(pieces[-1].value)
    before = [piece for piece in pieces[:-1] if _unspaced(piece.value) != last]
    if not before:  # "ha", "ha" may be two deltas
        return len({piece.type for piece in pieces}) > 1 or len(pieces[-1].value.split()) > 1
    for event_type in {piece.type for piece in before}:
        texts = [piece.value for piece in before if piece.type == event_type]
        grows = all(later.startswith(text) for text, later in pairwise([*texts, pieces[-1].value]))
        deltas = _unspaced("".join(texts))
        if grows or (deltas and last.startswith(deltas) and (last == deltas or len(texts) > 1)):
            return True
    return False


def _may_repeat(texts: Sequence[str]) -> bool:
    """Whether the texts may be drafts that are edited as they grow, or deltas and then an edited whole."""
    opening = next(iter(re.findall(r"\w+", texts[0])), texts[0])
    drafts = sum(text.startswith(opening) and len(text) > len(opening) for text in texts[1:])
    before, last = "".join(texts[:-1]), texts[-1]
    is_copy = len(last) >= _SHORTEST_COPY and fuzz.ratio(before.lower(), last.lower()) >= _NEARLY_THE_SAME
    holds_all = len(before) >= _SHORTEST_COPY and _unspaced(before) in _unspaced(last)
    return 2 * drafts >= len(texts) - 1 or is_copy or holds_all or len(set(texts)) == 1


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _two_readings(cause: str, event_type: str | None = None) -> InputError:
    choose = f" --set event={event_type} reads only the events of one type." if event_type else ""
    return InputError(
        f"The service's stream can be read in two ways: {cause}. Add --set stream=join if each event holds a further "
        f"part of the answer, or --set stream=last if the last one holds all of it.{choose}"
    )
