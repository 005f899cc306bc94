"""Tells titles from the words beside them by the layout of their whole list.

Taken alone, the end of `Heat - Cops and robbers` could be a subtitle. It is none if the other entries end likewise.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .entries import IsKnown, parsed
from .keys import words
from .vocabulary import is_label, is_variant
from .wording import has_case, is_person, is_sentence, is_title_case

_FEWEST_FOR_A_LAYOUT = 3
"""So many entries that all end in words of one form are a layout, and no run of sequels."""


class _Split(NamedTuple):
    """An entry, cut at its last separator of one kind."""

    before: str
    part: str
    """Up to the next separator of any kind."""
    after: str
    is_reason: bool
    may_be_reason: bool
    """Whether it is one if most of the others are."""


def with_titles_marked(entries: Sequence[str], is_known: IsKnown) -> list[str]:
    """With each title in bold that the layout shows to be followed by a reason or a person's name."""
    for separator in ("dash", "colon", "bracket"):
        splits = [_split(entry, separator) for entry in entries]
        found = list(filter(None, splits))
        is_column = len(found) == len(entries) >= _FEWEST_FOR_A_LAYOUT and separator != "colon"
        start_in_lower_case = len(found) == len(entries) > 1 and all(split.part[0].islower() for split in found)
        if is_column and separator == "dash" and _have_authors_first(found, is_known):
            return [split.after for split in found]
        are_people = is_column and _have_authors_last(found)
        are_remarks = (is_column or start_in_lower_case) and not any(
            is_title_case(split.part) or split.before.islower() for split in found
        )
        if are_people or are_remarks or 2 * sum(split.is_reason for split in found) > len(entries):
            return [
                f"**{split.before}** - {split.after}"
                if split and (are_people or split.may_be_reason) and not is_known(entry)
                else entry
                for entry, split in zip(entries, splits, strict=True)
            ]
    return list(entries)


def _split(written: str, separator: str) -> _Split | None:
    """None if it has no such separator, or if its title is marked already."""
    entry = parsed(written)
    part = next((part for part in reversed(entry.parts) if part.separator == separator and words(part.text)), None)
    if part is None or entry.marked_end or "**" in entry.text[: part.start] or is_label(entry.text[: part.start]):
        return None
    after = entry.after(part)
    has_capitals = has_case(part.text) and is_title_case(part.text)
    is_reason = entry.is_reason(part) or (not has_capitals and is_sentence(after))
    following = entry.parts[entry.parts.index(part) + 1 :]
    is_subject = bool(following) and following[0].separator in ("clause", "stop") and is_sentence(after)
    may_be_reason = not is_variant(part.text) and (is_subject or not has_capitals)
    return _Split(entry.text[: part.start].strip(), part.text, after, is_reason, may_be_reason)


def _have_authors_first(splits: Sequence[_Split], is_known: IsKnown) -> bool:
    known_after = sum(is_known(split.after) for split in splits)
    return all(is_person(split.before) for split in splits) and known_after > sum(is_known(s.before) for s in splits)


def _have_authors_last(splits: Sequence[_Split]) -> bool:
    """Entries with one title and several endings are a series."""
    are_distinct = len({split.before for split in splits}) == len(splits)
    return are_distinct and all(is_person(split.part.split(" and ")[0]) for split in splits)
