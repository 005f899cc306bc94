"""Tells titles from the words beside them by the layout of their whole list.

Taken alone, the end of `Heat - Cops and robbers` could be a subtitle. It is none if the other entries end likewise.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .cues import FIRST_PICK, is_aside
from .entries import IsKnown, first_person, parsed
from .keys import words
from .vocabulary import is_label, is_tagline, is_title_field, is_variant
from .wording import has_case, is_person, is_sentence, is_surely_person, is_title_case

_FEWEST_FOR_A_LAYOUT = 3
"""This many entries that all end in words of one form are a layout, and no run of sequels."""


class _Labelled(NamedTuple):
    """An entry, cut at its first colon or dash."""

    label: str
    rest: str


class _Split(NamedTuple):
    """An entry, cut at its last separator of one kind."""

    before: str
    part: str
    """Up to the next separator of any kind."""
    after: str
    is_reason: bool
    may_be_reason: bool
    """Whether it is one if most of the others are."""


def without_labels(entries: Sequence[str], is_known: IsKnown) -> list[str]:
    """The entries without the `Runner-up:` before each title.

    Any words are a label if most entries have a known title after some. One of those must be written as no title is, or
    else they may all be series, as in `Orbit: Heat`.
    """
    cuts = {entry: cut for entry in entries if (cut := _labelled(entry, is_known))}
    sure = {entry: cut for entry, cut in cuts.items() if _is_sure_label(cut.label) and parsed(entry).field}
    labels = {cut.label for entry, cut in cuts.items() if entry in sure or is_known(cut.rest)}
    others = [entry for entry in entries if parsed(entry).parts or is_known(entry)]
    others = [entry for entry in others if not is_sentence(parsed(entry).head) or entry in cuts]
    has_label = any(_is_sure_label(label) or not (is_title_case(label) or label.islower()) for label in labels)
    taken = cuts if has_label and len(labels) > 1 and 2 * len(labels) > len(others) else sure
    return [taken[entry].rest if entry in taken else entry for entry in entries]


def _labelled(written: str, is_known: IsKnown) -> _Labelled | None:
    """The entry's label and its rest. None if its start is no label, as a known title or `Similar to:` is not."""
    entry = parsed(written)
    part = next((part for part in entry.parts if part.separator in ("colon", "dash")), None)
    if part is None or not words(part.text):
        return None
    label, rest = entry.text[: part.start].strip(), entry.after(part)
    if is_title_field(label) and not FIRST_PICK.search(label):
        return None
    if is_label(label) or FIRST_PICK.search(label):
        is_title = is_known(written) and not is_known(rest)
    else:
        is_title = is_known(label) or is_known(written) or (part.separator == "dash" and not is_known(rest))
    return None if is_title or is_aside(label) else _Labelled(label, rest)


def _is_sure_label(text: str) -> bool:
    return bool(FIRST_PICK.search(text)) or text.lower().startswith(("best ", "for ", "if you ")) or is_label(text)


def with_titles_marked(entries: Sequence[str], is_known: IsKnown) -> list[str]:
    """The entries, with each title in bold that the layout shows to be followed by a reason or a person's name."""
    entries = _with_credits(entries, is_known)
    for separator in ("dash", "colon", "bracket"):
        splits = [_split(entry, separator) for entry in entries]
        present = list(filter(None, splits))
        is_column = len(present) == len(entries) >= _FEWEST_FOR_A_LAYOUT and separator != "colon"
        start_in_lower_case = len(present) == len(entries) > 1 and all(split.part[0].islower() for split in present)
        if is_column and separator == "dash" and _have_authors_first(present, is_known):
            return [split.after for split in present]
        are_remarks = (is_column or start_in_lower_case) and not any(
            (is_title_case(split.part) and not is_tagline(split.part)) or split.before.islower() for split in present
        )
        if are_remarks or 2 * sum(split.is_reason for split in present) > len(entries):
            return [
                f"**{split.before}** - {split.after}"
                if split and split.may_be_reason and not is_known(entry)
                else entry
                for entry, split in zip(entries, splits, strict=True)
            ]
    return list(entries)


def _with_credits(entries: Sequence[str], is_known: IsKnown) -> list[str]:
    """The entries with `by` before their authors, if most end in a name and something shows those to be people.

    `Fury Road` has the form of a name too. No subtitle follows a comma, and one title with several endings is a series.
    """
    for separator in ("dash", "bracket", "comma"):
        credits = {entry: credit for entry in entries if (credit := _credit(entry, separator))}
        titles = {title for title, _, _ in credits.values()}
        if len(titles) < 2 or 2 * len(titles) <= len(entries):
            continue
        is_column = separator == "comma" and len(titles) == len(entries) >= _FEWEST_FOR_A_LAYOUT
        has_person = any(
            is_known(f"**{title}** - {name}") or is_surely_person(name) for title, name, _ in credits.values()
        )
        if (is_column or has_person) and not any(is_known(name) for _, name, _ in credits.values()):
            return [
                "**{}** by {}{}".format(*credits[entry]) if entry in credits and not is_known(entry) else entry
                for entry in entries
            ]
    return list(entries)


def _credit(written: str, separator: str) -> tuple[str, str, str] | None:
    """The title, the name after its last separator of one kind that has a name, and the rest."""
    entry = parsed(written)
    for part in reversed(entry.parts):
        name = first_person(part.text)
        if part.separator == separator and is_person(name) and not (is_label(name) or is_tagline(name)):
            title, rest = entry.text[: part.start].strip(), entry.after(part).removeprefix(name)
            return None if "**" in title or is_label(title) else (title, name, rest.removeprefix(")"))
    return None


def _split(written: str, separator: str) -> _Split | None:
    """The entry, cut at its last `separator`. None if it has no such separator, or if its title is marked already."""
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
