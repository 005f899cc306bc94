"""The responses and references of a stored run, as each protocol reads them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ....core.errors import listed
from ....core.plurals import counted
from ....datasets.filters import Filter
from ....datasets.model import MASK, Item
from ....datasets.reasoning import Answer, without_reasoning
from ....datasets.text import clean
from ....datasets.titles.firm import FirmMasker
from ....datasets.titles.masks import IdMasker, is_marked
from ....datasets.titles.scanner import Mention, with_masks
from ..base import Line, StoredRun
from ..cleaning import Cleaned, cleaned

_FEW = 0.05
"""Masks in a smaller share of the responses may be there by accident."""
_SHOWN = 3
"""How many different tokens or labels a note gives."""


class Texts(NamedTuple):
    responses: list[str]
    references: list[str]
    named: list[Sequence[str] | None]
    """The items that each response names. None for one with a mask of its own, which does not say."""
    remarks: list[str]


def as_written(line: Line) -> str:
    """A stored response before any of its titles were masked."""
    return str(line.get("written") or line["text"])


def stored_texts(run: StoredRun) -> Texts:
    """For `paper`: with the masks that they were stored with, and with nothing taken out but a response's reasoning."""
    answers = [without_reasoning(line["text"]) for line in run.lines]
    responses = [clean(answer.text) for answer in answers]
    named = [line.get("items", None if MASK in text else ()) for line, text in zip(run.lines, responses, strict=True)]
    remarks = [*_on_reasoning(answers, "responses"), *_on_empty(responses)]
    return Texts(responses, [label["reference"] for label in run.labels], named, remarks)


def paper_texts(run: StoredRun) -> Texts:
    """`stored_texts`, with a remark if `standard` would take more out of them."""
    texts = stored_texts(run)
    extras = cleaned(texts.responses)
    if extras.labels or any(extras.tokens):
        texts.remarks.append(
            "The paper protocol scores the responses' special tokens and speakers' labels as words. "
            "The standard protocol takes them out."
        )
    return texts


def standard_texts(run: StoredRun) -> Texts:
    """Both sides are cleaned alike. Then the responses get the masks that the references already have."""
    predicted = cleaned([as_written(line) for line in run.lines])
    wanted = cleaned([label["reference"] for label in run.labels])
    catalogue = catalogue_by_popularity(run)
    masker = IdMasker(catalogue)
    ids = [masker.mentions(text, reference) for text, reference in zip(predicted.texts, wanted.texts, strict=True)]
    marking = sum(map(bool, map(_has_masks, run.lines, predicted.texts, ids)))
    titles = None if marking else _title_masker(catalogue)
    responses, named, masks = [], [], 0
    for text, mentions, reference, label in zip(predicted.texts, ids, wanted.texts, run.labels, strict=True):
        response, items = with_masks(text, mentions), [mention.item for mention in mentions]
        if titles:
            response, by_title, count = titles.masked(response, reference, label.get("targets") or ())
            items, masks = items + by_title, masks + count
        responses.append(response)
        named.append(None if MASK in text else list(dict.fromkeys(items)))
    remarks = [*_on_cleaning(predicted, "responses"), *_on_cleaning(wanted, "references"), *_on_empty(responses)]
    if predicted.respelled:
        remarks.append(
            f"In {predicted.respelled:,} of {len(responses):,} responses, quotation marks were made straight, or a "
            "space was taken out before an ending such as n't."
        )
    if 0 < marking < _FEW * len(responses):
        remarks.append(f"No title was masked, since a mask or an @id stands in {counted(marking, 'response')}.")
    if masks:
        remarks.append(f"{counted(masks, 'written-out title')} became the mask {MASK}, as in the references.")
    return Texts(responses, wanted.texts, list(named), remarks)


def _has_masks(line: Line, text: str, ids: Sequence[Mention]) -> bool:
    """Whether a response shows that its system marks the items itself."""
    return line.get("writes_masks") or MASK in text or any(is_marked(text[start:end]) for start, end, _ in ids)


def catalogue_by_popularity(run: StoredRun) -> tuple[Item, ...]:
    """With the items that are most often recommended in training first, and with no attribute but the year."""
    items = []
    for item in sorted(run.items.values(), key=lambda item: (-item.popularity, item.id)):
        years = (item.attributes or {}).get("year", ())
        items.append(Item(item.id, item.title, attributes=tuple(Filter("year", year) for year in years)))
    return tuple(items)


_title_masker = lru_cache(maxsize=1)(FirmMasker)
"""The runs of one table have the same catalogue."""


def _on_cleaning(side: Cleaned, what: str) -> list[str]:
    remarks = _on_reasoning(side.answers, what)
    if having := sum(map(bool, side.tokens)):
        tokens = listed(list(dict.fromkeys(token for of_text in side.tokens for token in of_text)), _SHOWN)
        remarks.append(f"Special tokens ({tokens}) were taken out of {having:,} of {len(side.texts):,} {what}.")
    if side.labels:
        labels = listed(list(dict.fromkeys(side.labels)), _SHOWN)
        remarks.append(
            f"A speaker's label ({labels}) was taken out of {len(side.labels):,} of {len(side.texts):,} {what}."
        )
    return remarks


def _on_reasoning(answers: Sequence[Answer], what: str) -> list[str]:
    remarks = []
    if reasoned := sum(answer.had_reasoning for answer in answers):
        remarks.append(f"Reasoning was taken out of {reasoned:,} of {len(answers):,} {what} before scoring.")
    if unfinished := sum(bool(answer.open_mark) for answer in answers):
        remarks.append(f"In {unfinished:,} the reasoning never ends, so the {what[:-1]} was probably cut off.")
    return remarks


def _on_empty(responses: Sequence[str]) -> list[str]:
    empty = sum(not text for text in responses)
    return [f"Empty responses, which are scored too: {empty:,} of {len(responses):,}."] if empty else []
