"""Reads the siblings of one style in a reply's outline: whether they are titles, and what each one's entry is."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from .columns import titles_of
from .entries import IsKnown, has_year_or_credit, may_be_title, parsed, shown
from .keys import words
from .notes import with_titles_marked
from .outline import BULLET, KEY, LINE, NUMBERED, ROW, VALUE, Node
from .prose import names_in
from .vocabulary import GENRES, OFFER, is_detail_field, is_label, is_title_field
from .wording import is_sentence, is_title_case

_YEAR_FIELD = re.compile(r"[\w ]*\byear: ?(\d{4})", re.IGNORECASE)
_SENTENCE_ENDS = (".", "!", "?", ":", "。", "\uff1a")


def read_siblings(siblings: Sequence[Node], is_known: IsKnown) -> dict[Node, list[str]]:
    """The entries of each sibling that has any, best first. It is empty if the siblings are no list of titles."""
    if siblings[0].style == ROW:
        return _from_rows(siblings, is_known)
    nodes = list(siblings) if siblings[0].style == VALUE else _with_details_nested(siblings)
    if nodes and nodes[-1].number == 1 and all(one.number == (two.number or 0) + 1 for one, two in pairwise(nodes)):
        nodes.reverse()  # a countdown
    texts = dict(zip(nodes, with_titles_marked([node.text for node in nodes], is_known), strict=True))
    found = {node: _entries(node, texts[node], is_known) for node in _title_nodes(texts, is_known)}
    while found and not words(" ".join(found[next(reversed(found))])):
        found.popitem()  # a number after which the reply was cut off
    listed = [entry for own in found.values() for entry in own]
    return found if any(map(is_known, listed)) or are_mostly(listed, may_be_title) else {}


def are_mostly(entries: Sequence[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, entries)) > len(entries)


def _from_rows(rows: Sequence[Node], is_known: IsKnown) -> dict[Node, list[str]]:
    """A row that has a list of titles inside it, and is no known title, is a group."""
    found = titles_of([row.fields for row in rows], is_known)
    are_groups = any(is_title_field(key.text) for row in rows for key in row.children)
    if not found or (are_groups and not any(map(is_known, found))):
        return {}
    return {row: [] for row in rows} | {rows[0]: found}


def _with_details_nested(siblings: Sequence[Node]) -> list[Node]:
    """A sibling such as `Genre: Drama` is a detail of the one before it."""
    kept: list[Node] = []
    for node in siblings:
        if node.children or not is_detail_field(parsed(node.text).field):
            kept.append(node)
        elif kept:
            kept[-1].children.append(node)
    return kept


def _title_nodes(texts: Mapping[Node, str], is_known: IsKnown) -> list[Node]:
    """Every item of a list has a place. Among headings and lines, there may be others than titles."""
    nodes = list(texts)
    if nodes and nodes[0].style == LINE:
        return _title_lines(texts, is_known)
    if not nodes or _are_groups(texts, is_known):
        return []
    if nodes[0].style in (BULLET, NUMBERED, VALUE) or nodes[0].number is not None:
        return nodes
    return [node for node, text in texts.items() if is_known(text) or may_be_title(text) or _title_below(node)]


def _are_groups(texts: Mapping[Node, str], is_known: IsKnown) -> bool:
    """Whether these headings, keys or items introduce what stands under them, and are no titles themselves."""
    parents = [node for node in texts if node.children]
    if not parents or any(map(_title_below, parents)):
        return False
    first = parents[0]
    if any(is_known(text) and not is_label(text) for text in texts.values()):
        has_list = any(child.style == NUMBERED and is_known(child.text) for child in first.children)
        return has_list and first.is_heading and len(texts) == 1
    if are_mostly(list(texts.values()), has_year_or_credit):
        return False
    return first.is_heading or first.style == KEY or any(_is_group_name(node.text) for node in parents)


def _is_group_name(text: str) -> bool:
    entry = parsed(text)
    found = words(entry.text)
    if is_label(entry.head) or entry.text.endswith(":"):
        return True
    return not entry.parts and bool(found) and (found[0] in ("for", "if") or found[-1] in GENRES)


def _title_lines(texts: Mapping[Node, str], is_known: IsKnown) -> list[Node]:
    """The lines that start with a title in the way that the known ones do."""
    lines = {node: text for node, text in texts.items() if not _is_running_text(node.text, is_known)}
    known = [node for node, text in lines.items() if is_known(text) and not (node.children and is_label(text))]
    unknown = [
        node for node, text in lines.items() if may_be_title(text) and not (node.children and _is_group_name(text))
    ]
    if not known:
        fitting = [node for node in unknown if has_year_or_credit(lines[node]) or _has_title_field(node)]
    elif all(map(_has_title_field, known)):
        fitting = list(filter(_has_title_field, unknown))
    elif all(parsed(lines[node]).marked_end for node in known):
        fitting = [node for node in unknown if parsed(lines[node]).marked_end]
    else:
        order = list(lines)
        between = {node for node in order[order.index(known[0]) : order.index(known[-1])] if is_title_case(node.text)}
        fitting = [node for node in unknown if node in between or not shown(lines[node]).endswith(_SENTENCE_ENDS)]
    chosen = {*known, *fitting}
    return [node for node in lines if node in chosen]


def _is_running_text(line: str, is_known: IsKnown) -> bool:
    """Whether a line goes on from its first words with no break, as a sentence or a series of titles does."""
    entry = parsed(line)
    part = next(
        (part for part in entry.parts if part.separator not in ("bracket", "credit") and words(part.text)), None
    )
    if part is None or (part.separator in ("dash", "colon", "stop") and not is_label(entry.field)):
        return False
    is_clause = part.separator in ("mark", "after", "clause") and not is_title_case(part.text)
    return (is_clause and is_sentence(entry.after(part))) or len(names_in(line, is_known)) > 1


def _entries(node: Node, text: str, is_known: IsKnown) -> list[str]:
    """A node is one entry, unless it is a genre with its titles. Its title may be in a field or in a sentence."""
    if node.style == VALUE:
        return [text]
    entry = parsed(text)
    if is_label(entry.field) and not is_title_field(entry.field) and len(series := names_in(text, is_known)) > 1:
        return series
    if not text and node.children:
        first = node.children[0]
        return titles_of([first.fields], is_known) or [first.text]
    if not is_known(text):
        is_in_sentence = not entry.marked_end and (is_sentence(entry.head) or OFFER.match(entry.text))
        text = _title_below(node) or next(iter(names_in(text, is_known) if is_in_sentence else ()), text)
    if text.isdecimal():
        text = f'"{text}"'  # it is no id
    year = next(filter(None, (_YEAR_FIELD.fullmatch(parsed(child.text).text) for child in node.children)), None)
    return [f"{text} ({year[1]})" if year and year[1] not in text else text]


def _has_title_field(node: Node) -> bool:
    return is_title_field(parsed(node.text).field)


def _title_below(node: Node) -> str:
    """The `Title: Heat` under a node such as `Pick 1`, if it has just one."""
    found = [child.text for child in node.children if _has_title_field(child) and words(parsed(child.text).text)[1:]]
    return found[0] if len(found) == 1 and not may_be_title(node.text) else ""
