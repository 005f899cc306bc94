"""Finds the list that answers in an LLM's reply, whatever stands around it.

The candidates are the reply's lists, runs of headings or of lines, table columns and arrays, each read at its top
level. Its sentences count only if none of those has titles.

A list may come in groups, such as genres, or as a top pick and its alternatives. Labels such as `Runner-up:`,
reasoning, details, questions, sign-offs, examples of the format, what the customer already likes or owns, and turns of
the chat that a model invents are passed over. Layouts are read in any language, but words such as "you liked" are known
only in English.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..reasoning import without_reasoning
from ..text import without_year
from .cues import (
    ADVICE,
    FINAL_LIST,
    FIRST_PICK,
    FORMAT,
    MORE,
    OFFER,
    asks_for_wishes,
    is_about_taste,
    is_aside,
    is_example,
    is_first_offer,
    is_question,
)
from .entries import IsKnown, has_year_or_credit, is_written_as_title, parsed, shown
from .outline import KEY, LINE, Node, outline
from .prose import answer_in, names_in, offers_in
from .siblings import are_mostly, read_siblings
from .vocabulary import is_detail_field, is_label

_LONGEST_REPLY, _MOST_COMMAS, _MOST_TURNS = 100_000, 3000, 20
"""The characters, commas and turns that are read. A comma costs several look-ups, since a title may have one."""
_NEXT_TURN = re.compile(
    r"^[ \t]*(?:\[\|human\|\]|###[ \t]*(?:human|user)\b|(?:user|human|seeker|customer):).*|[\[<]\|\w*(?:\|[\]>])?",
    re.IGNORECASE | re.MULTILINE,
)
"""The start of a turn that a model has invented after its own. The first turn with a list is its answer."""


class _Candidate(NamedTuple):
    style: str
    lead_in: str
    """The heading, line or key that it stands under."""
    entries: list[str]
    is_known: bool
    """Whether the catalogue has any of the entries."""

    @property
    def has_titles(self) -> bool:
        """Whether its entries are titles, also if the catalogue has none of them."""
        return self.is_known or (not ADVICE.search(self.lead_in) and are_mostly(self.entries, is_written_as_title))


def entries(reply: str, is_known: IsKnown) -> list[str]:
    """The entries of the reply's list, in order. `is_known` only settles how the reply is laid out."""
    text = ",".join(without_reasoning(reply[:_LONGEST_REPLY]).text.split(",")[:_MOST_COMMAS])
    turns = _NEXT_TURN.split(text)[:_MOST_TURNS]
    shortest: list[str] = []
    for turn in turns:
        answer = _answer(outline(turn), is_known)
        if len(answer) > 1:
            return answer
        shortest = shortest or answer
    return shortest


def _answer(nodes: Sequence[Node], is_known: IsKnown) -> list[str]:
    candidates = _without_drafts(list(_candidates(nodes, "", is_known)))
    candidates = [block for block in candidates if not _are_wishes(block, is_known)]
    lines = [entry for block in candidates if block.style == LINE for entry in block.entries]
    if len(lines) == 1:  # a single line is no list, and may name what the customer likes
        candidates = [block for block in candidates if block.style != LINE]
    if titled := _without_tastes([block for block in candidates if block.has_titles]):
        titles = _joined(titled)
        picks = _first_picks(nodes, is_known, is_list_added=bool(MORE.search(titled[0].lead_in)))
        listed = {*map(_bare, titles)}
        return [*(pick for pick in picks if _bare(pick) not in listed), *titles]
    named = answer_in(_lines(nodes), is_known)
    if lines and (not named or (len(named) == 1 and any(parsed(named[0]).head in line for line in lines))):
        named = lines
    if any(map(is_known, named)):
        return named
    return next((block.entries for block in candidates if not ADVICE.search(block.lead_in)), named)


def _candidates(nodes: Sequence[Node], lead_in: str, is_known: IsKnown) -> Iterator[_Candidate]:
    """The lists that may be the answer, in the reply's order.

    What stands under an entry is its details, but for the alternatives to a top pick.
    """
    nodes = _without_asides(nodes)
    by_style: dict[tuple[str, bool], list[Node]] = {}
    for node in nodes:
        by_style.setdefault((node.style, node.number is None), []).append(node)
    by_first_node: dict[Node, _Candidate] = {}
    taken: set[Node] = set()
    for (style, _), siblings in by_style.items():
        if by_node := read_siblings(siblings, is_known):
            listed = [entry for titles in by_node.values() for entry in titles]
            by_first_node[next(iter(by_node))] = _Candidate(style, lead_in, listed, any(map(is_known, listed)))
            taken.update(by_node)
    for node in nodes:
        if node in by_first_node:
            yield by_first_node[node]
        below = node.children
        if node in taken and _names_top_pick(node):
            below = [child for child in below if child.children and MORE.search(child.text)]
        elif node in taken or is_aside(node.text) or FORMAT.search(node.text):
            continue
        yield from _candidates(below, node.text or lead_in, is_known)


def _names_top_pick(node: Node) -> bool:
    """Whether it is a heading or a line such as `Top pick: Heat`."""
    entry = parsed(node.text)
    return (node.is_heading or node.style == LINE) and bool(FIRST_PICK.search(entry.field) and entry.parts[0].text)


def _are_wishes(candidate: _Candidate, is_known: IsKnown) -> bool:
    """Whether the customer is to choose among its entries, as among genres. The catalogue may have such a title."""
    listed = candidate.entries

    def is_title(entry: str) -> bool:
        return has_year_or_credit(entry) or (is_known(entry) and not is_label(shown(entry)))

    if asks_for_wishes(candidate.lead_in):
        return not are_mostly(listed, is_title)
    return len(listed) > 1 and not any(map(is_title, listed)) and are_mostly([*map(shown, listed)], is_label)


def _without_asides(nodes: Sequence[Node]) -> list[Node]:
    """Drop the plain lines that follow a line such as `You liked:`, up to the next line that introduces some."""
    kept, is_left_out = [], False
    for node in nodes:
        if node.style == LINE and node.text.rstrip("* ").endswith(":"):
            is_left_out = not node.children and is_aside(node.text) and not is_detail_field(node.text)
        elif OFFER.search(node.text):
            is_left_out = False
        if node.style != LINE or not is_left_out:
            kept.append(node)
    return kept


def _without_drafts(candidates: list[_Candidate]) -> list[_Candidate]:
    """Drop all before a final list. Examples of the format and questions count only if there is nothing else."""
    finals = [at for at, block in enumerate(candidates) if FINAL_LIST.search(block.lead_in) and len(block.entries) > 1]
    candidates = candidates[max(finals, default=0) :]
    answers = [block for block in candidates if not is_example(block.lead_in) and not is_question(block.lead_in)]
    return answers if any(block.has_titles for block in answers) else candidates


def _without_tastes(candidates: list[_Candidate]) -> list[_Candidate]:
    """Drop the lists about the customer's taste that lead up to a list of recommendations."""
    offer = next((place for place, block in enumerate(candidates) if is_first_offer(block.lead_in)), 0)
    return [block for place, block in enumerate(candidates) if place >= offer or not is_about_taste(block.lead_in)]


def _joined(candidates: Sequence[_Candidate]) -> list[str]:
    """An answer may come in groups, as by genre or as alternatives. A group of unknown titles keeps its places."""
    first = next((block for block in candidates if block.is_known), candidates[0])
    joined: list[str] = []
    is_before_first = True
    for block in candidates:
        is_before_first = is_before_first and block is not first
        is_summary = len(block.entries) > 1 and {*block.entries} <= {*joined}
        is_offered = is_before_first and (OFFER.search(block.lead_in) or are_mostly(block.entries, has_year_or_credit))
        is_more = MORE.search(block.lead_in) and not ADVICE.search(block.lead_in)
        is_added = is_more and not is_before_first and (block.is_known or OFFER.search(block.lead_in))
        if ((block.style == first.style or is_added) and not is_summary) or is_offered:
            joined += block.entries
    return joined


def _lines(nodes: Sequence[Node]) -> Iterator[str]:
    for node in _without_asides(nodes):
        if node.style == LINE:
            yield node.text
        if (node.is_heading or node.style == KEY) and not is_aside(node.text):
            yield from _lines(node.children)


def _first_picks(nodes: Sequence[Node], is_known: IsKnown, *, is_list_added: bool) -> list[str]:
    """What a reply calls its first choice in the words before its list, or puts forward before a list of others."""
    is_announced = False
    for node in (node for top in nodes for node in (top, *top.descendants())):
        if node.style not in (LINE, KEY) and not node.is_heading:
            break
        if is_announced or FIRST_PICK.search(node.text.replace("_", " ")):
            label = parsed(node.text).field if _names_top_pick(node) else ""
            text = node.text.replace(label, "Top pick", 1) if label else node.text
            if node.style != KEY and (names := names_in(text, is_known)):
                return names[:1]
            is_announced = not is_announced
        elif is_list_added and (names := offers_in(node.text, is_known)):
            return [name for name in names if is_known(name) or parsed(name).marked_end]
    return []


def _bare(entry: str) -> str:
    return without_year(shown(entry))
