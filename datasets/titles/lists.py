"""Finds the list that answers in an LLM's reply, whatever stands around it.

The candidates are the reply's lists, runs of headings or of lines, table columns and arrays, each read at its top
level. Its sentences count only if none of those has titles.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..reasoning import without_reasoning
from .cues import (
    ADVICE,
    FINAL_LIST,
    FIRST_PICK,
    FORMAT,
    OFFER,
    is_about_taste,
    is_aside,
    is_example,
    is_first_offer,
    is_question,
)
from .entries import IsKnown, has_year_or_credit, is_written_as_title
from .outline import KEY, LINE, Node, outline
from .prose import names_in
from .siblings import are_mostly, read_siblings
from .vocabulary import is_detail_field

_LONGEST_REPLY, _MOST_TURNS = 100_000, 20
"""In characters and in turns. The rest is not read."""
_NEXT_TURN = re.compile(
    r"^[ \t]*(?:\[\|human\|\]|###[ \t]*(?:human|user)\b|(?:user|human|seeker|customer):).*|[\[<]\|\w*(?:\|[\]>])?",
    re.IGNORECASE | re.MULTILINE,
)
"""Some models go on to invent the next turns of the chat. The first turn with a list is their answer."""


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
    turns = _NEXT_TURN.split(without_reasoning(reply[:_LONGEST_REPLY]).text)[:_MOST_TURNS]
    shortest: list[str] = []
    for turn in turns:
        found = _answer(outline(turn), is_known)
        if len(found) > 1:
            return found
        shortest = shortest or found
    return shortest


def _answer(nodes: Sequence[Node], is_known: IsKnown) -> list[str]:
    candidates = _without_drafts(list(_candidates(nodes, "", is_known)))
    lines = [entry for each in candidates if each.style == LINE for entry in each.entries]
    if len(lines) == 1:  # a single line is no list, and may name what the customer likes
        candidates = [each for each in candidates if each.style != LINE]
    if titled := [each for each in candidates if each.has_titles]:
        found = _joined(_without_tastes(titled))
        pick = _first_pick(nodes, is_known)
        return found if pick is None or any(pick.strip("*") in entry for entry in found) else [pick, *found]
    named = max(lines, list(dict.fromkeys(_in_sentences(nodes, is_known))), key=len)
    if any(map(is_known, named)):
        return named
    return next((each.entries for each in candidates if not ADVICE.search(each.lead_in)), named)


def _candidates(nodes: Sequence[Node], lead_in: str, is_known: IsKnown) -> Iterator[_Candidate]:
    """In the reply's order. What stands under an entry is its details, and is not looked at."""
    nodes = _without_asides(nodes)
    by_style: dict[tuple[str, bool], list[Node]] = {}
    for node in nodes:
        by_style.setdefault((node.style, node.number is None), []).append(node)
    by_first_node: dict[Node, _Candidate] = {}
    taken: set[Node] = set()
    for (style, _), siblings in by_style.items():
        if found := read_siblings(siblings, is_known):
            listed = [entry for own in found.values() for entry in own]
            by_first_node[next(iter(found))] = _Candidate(style, lead_in, listed, any(map(is_known, listed)))
            taken.update(found)
    for node in nodes:
        if node in by_first_node:
            yield by_first_node[node]
        elif node.children and node not in taken and not is_aside(node.text) and not FORMAT.search(node.text):
            yield from _candidates(node.children, node.text or lead_in, is_known)


def _without_asides(nodes: Sequence[Node]) -> list[Node]:
    """Without the plain lines that follow a line such as `You liked:`, up to the next line that introduces some."""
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
    """Without all before a final list. Examples of the format and questions count only if there is nothing else."""
    finals = [at for at, each in enumerate(candidates) if FINAL_LIST.search(each.lead_in) and len(each.entries) > 1]
    candidates = candidates[max(finals, default=0) :]
    answers = [each for each in candidates if not is_example(each.lead_in) and not is_question(each.lead_in)]
    return answers if any(each.has_titles for each in answers) else candidates


def _without_tastes(candidates: list[_Candidate]) -> list[_Candidate]:
    """Without the lists about the customer's taste that lead up to a list of recommendations."""
    offer = next((place for place, each in enumerate(candidates) if is_first_offer(each.lead_in)), 0)
    return [each for place, each in enumerate(candidates) if place >= offer or not is_about_taste(each.lead_in)]


def _joined(candidates: Sequence[_Candidate]) -> list[str]:
    """An answer may come in groups of one style, as by genre. A group of unknown titles keeps its places."""
    first = next((each for each in candidates if each.is_known), candidates[0])
    found: list[str] = []
    is_before_first = True
    for each in candidates:
        is_before_first = is_before_first and each is not first
        is_summary = len(each.entries) > 1 and {*each.entries} <= {*found}
        is_offered = is_before_first and (OFFER.search(each.lead_in) or are_mostly(each.entries, has_year_or_credit))
        if (each.style == first.style and not is_summary) or is_offered:
            found += each.entries
    return found


def _in_sentences(nodes: Sequence[Node], is_known: IsKnown) -> Iterator[str]:
    for node in _without_asides(nodes):
        if node.style == LINE:
            yield from names_in(node.text, is_known)
        if (node.is_heading or node.style == KEY) and not is_aside(node.text):
            yield from _in_sentences(node.children, is_known)


def _first_pick(nodes: Sequence[Node], is_known: IsKnown) -> str | None:
    """The title that a reply calls its first choice, in the words before its list."""
    is_announced = False
    for node in (node for top in nodes for node in (top, *top.descendants())):
        if node.style not in (LINE, KEY) and not node.is_heading:
            break
        if is_announced or FIRST_PICK.search(node.text.replace("_", " ")):
            if node.style != KEY and (names := names_in(node.text, is_known)):
                return names[0]
            is_announced = not is_announced
    return None
