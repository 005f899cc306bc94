"""Reads the siblings of one style in a reply's outline: whether they are titles, and what each one's entry is."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from .columns import titles_of
from .cues import MORE, OFFER, PLEASANTRY
from .entries import IsKnown, has_year_or_credit, may_be_title, parsed, shown
from .keys import words
from .notes import with_titles_marked, without_labels
from .outline import ARRAY, BULLET, KEY, LINE, NUMBERED, ROW, VALUE, Node
from .prose import names_in
from .vocabulary import GENRES, is_detail_field, is_heading, is_label, is_title_field
from .wording import is_sentence, is_title_case

_YEAR_FIELD = re.compile(r"[\w ]*\byear: ?(\d{4})", re.IGNORECASE)


def read_siblings(siblings: Sequence[Node], is_known: IsKnown) -> dict[Node, list[str]]:
    """The entries of each sibling that has any, best first. It is empty if the siblings are no list of titles."""
    if siblings[0].style == ARRAY:
        return {}
    if siblings[0].style == ROW:
        return _from_rows(siblings, is_known)
    nodes = list(siblings) if siblings[0].style == VALUE else _with_details_nested(siblings, is_known)
    if nodes and nodes[-1].number == 1 and all(one.number == (two.number or 0) + 1 for one, two in pairwise(nodes)):
        nodes.reverse()  # a countdown
    written = without_labels([node.text for node in nodes], is_known)
    texts = dict(zip(nodes, with_titles_marked(written, is_known), strict=True))
    by_node = {node: _entries(node, texts[node], is_known) for node in _title_nodes(texts, is_known)}
    while by_node and not words(" ".join(by_node[next(reversed(by_node))])):
        by_node.popitem()  # a number after which the reply was cut off
    listed = [entry for titles in by_node.values() for entry in titles]
    return by_node if any(map(is_known, listed)) or are_mostly(listed, may_be_title) else {}


def are_mostly(entries: Sequence[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, entries)) > len(entries)


def _from_rows(rows: Sequence[Node], is_known: IsKnown) -> dict[Node, list[str]]:
    """A row that has a list of titles inside it, and is no known title, is a group."""
    titles = titles_of([row.fields for row in rows], is_known)
    are_groups = any(is_title_field(key.text) for row in rows for key in row.children)
    if not titles or (are_groups and not any(map(is_known, titles))):
        return {}
    return {row: [] for row in rows} | {rows[0]: titles}


def _with_details_nested(siblings: Sequence[Node], is_known: IsKnown) -> list[Node]:
    """A sibling with no number, such as `Genre: Drama`, is a detail of the one before it."""
    kept: list[Node] = []
    for node in siblings:
        field = parsed(node.text).field
        if node.children or node.number or not is_detail_field(field) or (is_known(field) and is_known(node.text)):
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
    return [node for node, text in texts.items() if is_known(text) or _may_be_title_line(text) or _title_below(node)]


def _may_be_title_line(text: str) -> bool:
    """Whether an unknown heading or line is a title, and not the words before or after the list."""
    entry = parsed(text)
    introduces = OFFER.search(entry.text) and (entry.text.endswith(":") or (MORE.match(entry.text) and not entry.parts))
    return may_be_title(text) and not introduces and not is_heading(entry.head)


def _are_groups(texts: Mapping[Node, str], is_known: IsKnown) -> bool:
    """Whether these headings, keys or items introduce what stands under them, and are no titles themselves."""
    parents = [node for node in texts if node.children]
    if not parents or any(map(_title_below, parents)):
        return False
    first = parents[0]
    if any(is_known(text) and not is_label(text) for text in texts.values()):
        return len(texts) == 1 and first.is_heading and _has_ranking(first, is_known)
    if are_mostly(list(texts.values()), has_year_or_credit):
        return False
    names = [node.text for node in parents]
    if first.style == KEY or any(map(is_label, names)) or are_mostly(names, _is_group_name):
        return True
    below = (node for parent in parents for node in parent.descendants())
    return first.is_heading and (len(texts) == 1 or any(_may_be_entry(node, is_known) for node in below))


def _may_be_entry(node: Node, is_known: IsKnown) -> bool:
    is_dated_title = has_year_or_credit(node.text) and may_be_title(node.text)
    return node.style in (NUMBERED, ROW, ARRAY) or is_dated_title or is_known(node.text)


def _has_ranking(node: Node, is_known: IsKnown) -> bool:
    """Whether numbered titles stand under it. One title above those is what they are for, and not the answer."""
    return any(child.style == NUMBERED and is_known(child.text) for child in node.children)


def _is_group_name(text: str) -> bool:
    entry = parsed(text)
    terms = words(entry.text)
    if is_label(entry.head) or entry.text.endswith(":"):
        return True
    return not entry.parts and bool(terms) and (terms[0] in ("for", "if") or terms[-1] in GENRES)


def _title_lines(texts: Mapping[Node, str], is_known: IsKnown) -> list[Node]:
    """The lines that start with a title in the way that the known ones do."""
    texts = {node: text for node, text in texts.items() if not PLEASANTRY.fullmatch(text)}
    written = {node: text if has_year_or_credit(text) else node.text for node, text in texts.items()}
    lines = {node: text for node, text in texts.items() if not _is_running_text(written[node], is_known)}
    if any(map(is_known, lines.values())):  # where other lines are titles, one with commas is a title too
        lines = {node: text for node, text in texts.items() if node in lines or _is_plain_title(text)}
    known = [node for node, text in lines.items() if is_known(text) and not (node.children and is_label(text))]
    if len(known) == 1 and _has_ranking(known[0], is_known):
        return []
    unknown = [node for node, text in lines.items() if _may_be_title_line(text)]
    unknown = [node for node in unknown if not (node.children and _is_group_name(node.text))]
    if known:
        has_form = _form_of([lines[node] for node in known])
        order = list(lines)
        between = {*order[order.index(known[0]) : order.index(known[-1])]}
        fitting = [node for node in unknown if has_form(lines[node], node in between)]
    else:
        fitting = [node for node in unknown if has_year_or_credit(lines[node]) or _has_title_field(node.text)]
    chosen = {*known, *fitting}
    return [node for node in lines if node in chosen]


def _form_of(known: Sequence[str]) -> Callable[[str, bool], bool]:
    """A test of whether a line is written as the known ones are. It is told whether the line stands between those."""
    have_fields = all(map(_has_title_field, known))
    are_marked = all(parsed(line).marked_end for line in known)
    have_capitals = all(is_title_case(parsed(line).head) for line in known)

    def has_form(line: str, is_between: bool) -> bool:
        entry, title = parsed(line), shown(line)
        if have_fields:
            return _has_title_field(line)
        if are_marked and not entry.marked_end:
            return False
        if not entry.parts and title.endswith((".", ":", "。", "\uff1a")):
            return False
        if title.endswith(("!", "?")) and not entry.parts:
            return is_between and is_title_case(title)
        return is_between or not have_capitals or is_title_case(entry.head)

    return has_form


def _is_plain_title(line: str) -> bool:
    return is_title_case(line) and not parsed(line).marked_end and not parsed(line).field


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
    field = parsed(node.text).field
    if is_label(field) and not is_title_field(field) and len(series := names_in(node.text, is_known)) > 1:
        return series
    if not text and node.children:
        first = node.children[0]
        return titles_of([first.fields], is_known) or [first.text]
    if not is_known(text):
        is_in_sentence = not entry.marked_end and (is_sentence(entry.head) or OFFER.match(parsed(node.text).text))
        text = _title_below(node) or next(iter(names_in(text, is_known) if is_in_sentence else ()), text)
    if text.isdecimal():
        text = f'"{text}"'  # it is no id
    year = next(filter(None, (_YEAR_FIELD.fullmatch(parsed(child.text).text) for child in node.children)), None)
    return [f"{text} ({year[1]})" if year and year[1] not in text else text]


def _has_title_field(line: str) -> bool:
    return is_title_field(parsed(line).field)


def _title_below(node: Node) -> str:
    """The `Title: Heat` under a node such as `Pick 1`, if it has just one."""
    titles = [child.text for child in node.children if _has_title_field(child.text)]
    return titles[0] if len(titles) == 1 and not may_be_title(node.text) else ""
