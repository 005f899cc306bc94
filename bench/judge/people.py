"""People's ratings that a judge can be held against: CRSArena-Eval's, or those of a user's sheets."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ...datasets import InputError
from ...datasets.builtin import crsarena
from ...datasets.examples import sample_ids
from ...systems.judge.judge import Passage
from ..exchange.rate import ASPECTS, Filled, read_key, read_sheets

_SPEAKERS = {"USER": "seeker", "ASST": "recommender"}
_ASPECT_NAMES = {"dialogue_overall": "overall"}
_TURN_START = re.compile(r"^(seeker|recommender):", re.MULTILINE)


class Rated(NamedTuple):
    conversation: str
    passage: Passage
    rating: float
    length: float
    """The characters of a reply. For a conversation it is the mean over the assistant's turns."""


class People(NamedTuple):
    source: str
    aspects: dict[str, list[Rated]]
    """By the name that a rubric for it has."""
    conversation_aspects: set[str]
    """The aspects that were rated for whole conversations."""
    with_rubrics: Sequence[str]
    """The aspects that have a built-in rubric."""
    notes: Sequence[str]


def of_arena(data_dir: Path | None, limit: int | None, *, tuning: bool) -> People:
    """The part that is for tuning prompts, or the rest."""
    everything, notes = crsarena.load(data_dir)
    part = [talk for talk in everything if talk.is_for_tuning == tuning]
    sampled = sample_ids((talk.conv_id for talk in part), limit)
    aspects: dict[str, list[Rated]] = {}
    conversation_aspects = set()
    for conversation in (talk for talk in part if talk.conv_id in sampled):
        id, turns = conversation.conv_id, [(_SPEAKERS[turn.role], turn.utterance) for turn in conversation.dialogue]
        for place, turn in enumerate(conversation.dialogue):
            passage = Passage.of(turns[:place], [turns[place]])
            for aspect, rating in turn.turn_level_aggregated.items():
                aspects.setdefault(aspect, []).append(Rated(id, passage, rating, len(turn.utterance)))
        length = fmean([len(text) for speaker, text in turns if speaker == "recommender"] or [0])
        for aspect, rating in conversation.dial_level_aggregated.items():
            name = _ASPECT_NAMES.get(aspect, aspect.replace("_", "-"))
            aspects.setdefault(name, []).append(Rated(id, Passage.of([], turns), rating, length))
            conversation_aspects.add(name)
    source = f"{crsarena.NAME}'s tuning part" if tuning else crsarena.NAME
    return People(source, aspects, conversation_aspects, ("relevance", "interestingness", "overall"), notes)


def of_sheets(key: str | Path, sheets: Sequence[str | Path], limit: int | None) -> People:
    """Each response has the mean of its raters' ratings. Its text is read from the first sheet, as they saw it."""
    rating_key = read_key(key)
    raters, notes = read_sheets(rating_key, sheets)
    dialogues = {id: rating_key.examples.get(id, id).rpartition(":")[0] for id in rating_key.rows}
    sampled = sample_ids(dialogues.values(), limit)
    aspects: dict[str, list[Rated]] = {aspect: [] for aspect in ASPECTS}
    for id in (id for id in rating_key.rows if dialogues[id] in sampled):
        passage = _passage(raters[0][id], id, sheets[0])
        for place, aspect in enumerate(ASPECTS):
            rating = fmean(rater[id].ratings[place] for rater in raters)
            aspects[aspect].append(Rated(dialogues[id], passage, rating, len(passage.added[0].text)))
    return People(f"your sheets for {rating_key.dataset}", aspects, set(), ASPECTS, notes)


def _passage(row: Filled, id: str, sheet: str | Path) -> Passage:
    before, *parts = _TURN_START.split(row.context)
    if before or not parts or row.response is None:
        raise InputError(f"{sheet}, row {id}: the judge needs the columns context and response, as they were written.")
    return Passage.of(list(zip(parts[::2], parts[1::2], strict=True)), [("recommender", row.response)])
