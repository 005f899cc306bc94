"""Rankings in a file: a list for each example, a score for each item, a row for each item, or a reply."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, FiniteFloat

from ....core.errors import some
from ....datasets import InputError
from ....datasets.files.fields import Several, Text
from ....datasets.files.user_file import UserFile
from ....metrics.registry import MAX_CUTOFF
from ..prediction_files import Identified, Pairs, Placed, field_names


def _decimal_point(value: object) -> object:
    return value.replace(",", ".") if isinstance(value, str) else value


def _with_empty_places(value: object) -> object:
    """In `a||c`, c is third. Bars around the whole list are no places."""
    if not isinstance(value, str) or "|" not in value or value.lstrip().startswith(("[", "('")):
        return value
    text = value.strip()
    text = text[1:] if text.startswith("|") and text.endswith("|") else text
    return [part if part.strip() else EMPTY_PLACE for part in text.rstrip("| ").split("|")] if text.strip("| ") else []


def _comparable(score: float) -> float:
    if math.isnan(score):
        raise ValueError("a score of NaN has no place in a ranking. Leave the item out, or give it -inf.")
    return score


_Rank = Annotated[FiniteFloat, BeforeValidator(_decimal_point)]
_Score = Annotated[float, BeforeValidator(_decimal_point), AfterValidator(_comparable)]
"""It may be infinite: `-inf` is the usual score of an item that a model rules out."""
EMPTY_PLACE = "(empty place)"


class _List(Identified):
    items: Annotated[Several, BeforeValidator(_with_empty_places)]
    scores: Any = None


class _Reply(Identified):
    other_names = {**Identified.other_names, "text": "response reply output completion answer"}
    text: Text


class _ItemsAsReply(Identified):
    items: Text


class _Scores(Identified):
    items: dict[str, _Score]


class _Row(Identified):
    item: Text
    rank: _Rank | None = None
    score: _Score | None = None


class _Place(NamedTuple):
    item: str
    rank: float = 0.0
    score: float = 0.0


def read_rankings(file: UserFile, records: Placed) -> Pairs:
    """Each example's items, best first, or an LLM's reply as one text."""
    names = field_names(records)
    if _Reply.holds("text", names) and not any(Identified.holds(field, names) for field in ("item", "items")):
        replies = (file.parse(_Reply, where, record) for where, record in records)
        return [(reply.id, reply.text) for reply in replies]
    if Identified.holds("item", names) and not Identified.holds("items", names):
        return _from_rows(file, records)
    if any(isinstance(Identified.lookup("items", record), dict) for _, record in records):
        scored = (file.parse(_Scores, where, record) for where, record in records)
        places = [(row.id, [_Place(item.strip(), score=score) for item, score in row.items.items()]) for row in scored]
        return _by_score(file, places)
    cells = [Identified.lookup("items", record) for _, record in records]
    if all(isinstance(cell, str) for cell in cells) and any(map(_is_reply, cells)):  # under a name such as `prediction`
        texts = (file.parse(_ItemsAsReply, where, record) for where, record in records)
        return [(reply.id, reply.items) for reply in texts]
    return [_from_list(file, where, record) for where, record in records]


def _is_reply(cell: str) -> bool:
    """Whether it has several lines, and is no list in brackets or between bars that goes on in the next line."""
    text = cell.strip()
    has_markdown = re.search(r"^ *(?:\d+[.)] |[-*] |\|? *:?-+:? *\|)", text, re.MULTILINE)
    return "\n" in text and not text.startswith("[") and ("|" not in text or bool(has_markdown))


def _with_ties(rankings: Sequence[tuple[str, list[_Place]]]) -> list[str]:
    """The ids of the examples in which two places have the same score."""
    return [id for id, places in rankings if len({place.score for place in places}) < len(places)]


def _from_list(file: UserFile, where: str, record: Mapping[str, Any]) -> tuple[str, list[str] | str]:
    row = file.parse(_List, where, record)
    if isinstance(row.scores, str):
        row.scores = re.findall(r"[^\s|\[\]]+", row.scores.replace(",", " " if "[" in row.scores else "."))
    try:
        scores = [-float(score) for score in row.scores]
    except (TypeError, ValueError):
        scores = []
    if len(scores) != len(row.items):
        file.leave_out_fields({"scores": row.scores})
    elif not _ascending(scores):
        raise InputError(f"{where}: the items are not in the order of their scores. Sort them, or leave out scores.")
    is_reply = len(row.items) == 1 and "\n" in row.items[0]  # under a name such as `prediction`
    return row.id, row.items[0] if is_reply else row.items


def _from_rows(file: UserFile, records: Placed) -> Pairs:
    """By rank, else by score, else as they stand."""
    rows = [(where, file.parse(_Row, where, record)) for where, record in records]
    by_rank, by_score = (_all_have(field, rows) for field in ("rank", "score"))
    rankings: dict[str, list[_Place]] = {}
    for _, row in rows:
        rankings.setdefault(row.id, []).append(_Place(row.item, row.rank or 0.0, row.score or 0.0))
    if by_score and not by_rank:
        return _by_score(file, list(rankings.items()))
    if not by_rank:
        for name, value in rows[0][1].rest.items():
            if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", str(value), re.IGNORECASE):
                raise InputError(
                    f"{file.name} has no rank or score, and '{name}' holds numbers. Call it rank (lowest first) or "
                    "score (highest first), or leave it out to rank the items as the rows stand."
                )
        file.note("There is no rank or score, so the items are ranked as the rows stand.")
    for places in rankings.values():
        places.sort(key=lambda place: (place.rank, -place.score))
    if unlike := [id for id, places in rankings.items() if not _ascending([-place.score for place in places])]:
        file.note(f"{some(unlike, 'example')} ordered by rank, although the scores say otherwise.")
    pairs = _items(file, list(rankings.items()))
    return _at_their_ranks(file, rankings) if by_rank and _are_places(rankings) else pairs


def _are_places(rankings: Mapping[str, list[_Place]]) -> bool:
    """Ranks give only an order if they are fractions, are below 0, or number the rows of the whole file."""
    ranks = sorted(place.rank for places in rankings.values() for place in places)
    numbers_rows = ranks[0] <= 1 and all(second - first == 1 for first, second in pairwise(ranks))
    return ranks[0] >= 0 and all(rank.is_integer() for rank in ranks) and not numbers_rows


def _at_their_ranks(file: UserFile, rankings: Mapping[str, list[_Place]]) -> Pairs:
    """A rank that no row has is a miss, so that the items after it do not move up."""
    first = min(1, *(places[0].rank for places in rankings.values()))
    lists: dict[str, list[str]] = {id: [] for id in rankings}
    for id, places in rankings.items():
        for place in places:
            before = min(int(place.rank - first), MAX_CUTOFF)
            lists[id] += [*[EMPTY_PLACE] * (before - len(lists[id])), place.item]
    if skipping := [id for id, items in lists.items() if EMPTY_PLACE in items]:
        file.note(f"{some(skipping, 'example')} given ranks that skip places. Those places count as misses.")
    return list(lists.items())


def _all_have(field: str, rows: Sequence[tuple[str, _Row]]) -> bool:
    """Whether the rows have the field. If only some do, their order is unknown, and they are refused."""
    lacking = [where for where, row in rows if getattr(row, field) is None]
    if 0 < len(lacking) < len(rows):
        raise InputError(f"{lacking[0]}: {field}: it is empty, and other rows have one. Fill it in.")
    return not lacking


def _by_score(file: UserFile, rankings: Sequence[tuple[str, list[_Place]]]) -> Pairs:
    for _, places in rankings:
        places.sort(key=lambda place: -place.score)
    if tied := _with_ties(rankings):
        file.note(f"{some(tied, 'example')} given items of equal score, which keep the file's order.")
    return _items(file, rankings)


def _ascending(numbers: Sequence[float]) -> bool:
    return all(first <= second for first, second in pairwise(numbers))


def _items(file: UserFile, rankings: Sequence[tuple[str, list[_Place]]]) -> Pairs:
    return without_repeated_examples(file, [(id, [place.item for place in places]) for id, places in rankings])


def without_repeated_examples(file: UserFile, pairs: Pairs) -> Pairs:
    """With a row for each item, an example that is there twice shows as a ranking in which every item is."""
    if twice := [id for id, items in pairs if len(items) >= 2 * len({*items}) > 2]:
        raise InputError(f"{file.name}: {some(twice, 'example id')} there more than once.")
    return pairs
