"""The `extract` task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ....core.errors import some
from ....core.plurals import counted
from ....datasets import Dataset, Dialogue, Filter, FilterExample, InputError, TrainingData, filter_examples
from ....datasets.examples import turn_filter_examples, turn_labels
from ....datasets.files.fields import value_texts
from ....datasets.files.user_file import UserFile
from ....datasets.filters import expand, grouped
from ....datasets.values import has_two_readings, is_allowed
from ....metrics import FilterCase
from ....metrics.filters.pairs import edits
from ....metrics.registry import find_metric, find_metrics
from ....systems import Extraction, Usage
from ..abilities import Breakdown, BreakdownTask, DialogueTask, FileTask, PartedTask
from ..base import Description, Line, Protocol, Question, Scored, StoredRun, Storing, question, usage_fields
from ..prediction_files import Pairs, no_plain_text, read_records
from .files import read_filters
from .keys import Keys
from .labels import key_fields, origin_field, right_answer
from .multiwoz import has_states, hotel_states
from .protocols import PROTOCOLS, apply_protocol


class Extract(DialogueTask[FilterCase], FileTask[FilterCase], BreakdownTask[FilterCase], PartedTask[FilterCase]):
    name = needs = "extract"
    title = "Preference extraction"
    demo = "demo-laptops"
    baselines = ("mentions",)
    protocols = PROTOCOLS
    metrics = find_metrics(["em", "f1", "fed"])
    headline = find_metric("em")
    breakdowns = {"preferences": Breakdown("preferences in the label", tuple(range(11)))}
    parts = Keys()
    diagnostic_metric = find_metric("fed")
    right_when = "is exactly right"

    def training_data(self, dataset: Dataset) -> TrainingData:
        """An extractor learns from the exemplar pool alone, so it is not given the validation split."""
        return dataset.training_replayed

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return _questions(filter_examples(dialogues), dataset)

    def scorable(self, dialogues: Sequence[Dialogue]) -> Sequence[Dialogue]:
        return [dialogue for dialogue in dialogues if dialogue.preferences is not None]

    def turn_questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        earlier, unlabelled = _turn_counts(dialogues)
        if unlabelled and not earlier:
            raise InputError(
                f"These dialogues of {dataset.name} have only final filters. Give the customer's earlier messages "
                "their `filters`, or leave out --every-turn."
            )
        return _questions(turn_filter_examples(dialogues), dataset)

    def unscored_turns(self, dialogues: Sequence[Dialogue], dataset: Dataset, *, every_turn: bool) -> list[str]:
        earlier, unlabelled = _turn_counts(dialogues)
        if every_turn and unlabelled:
            return [f"{dataset.name}: {counted(unlabelled, 'turn')} of the customer had no label to be scored on."]
        if not every_turn and earlier:
            turns = counted(earlier, "earlier turn")
            return [f"{dataset.name}: the labels of {turns} were not used. --every-turn scores them too."]
        return []

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        labels = [example.answer.filters for example in filter_examples(dialogues)]
        counts = {"filter pairs": sum(map(len, labels)), "dialogues with no filter": labels.count(())}
        unlabelled = len(dialogues) - len(labels)
        return counts | ({"dialogues with no label": unlabelled} if unlabelled else {})

    def to_line(self, prediction: object, storing: Storing) -> Line:
        if not isinstance(prediction, Extraction):
            raise ValueError(f"it is a {type(prediction).__name__}, not an Extraction")
        try:
            filters = grouped(expand({key: value_texts(value) for key, value in prediction.filters.items()}))
        except (TypeError, AttributeError, ValueError) as error:
            raise ValueError("its filters are not texts, numbers, bounds or lists of those, by key") from error
        return {"filters": filters, "usage": usage_fields(prediction.usage), "details": dict(prediction.details)}

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        allowed = {key.name: key for key in dataset.space.keys}
        keys, values, ambiguous = Counter[str](), Counter[str](), Counter[str]()
        for (key, value, _), count in Counter(pair for line in lines for pair in expand(line["filters"])).items():
            if key not in allowed:
                keys[key] += count
            elif not is_allowed(value, allowed[key]):
                (ambiguous if has_two_readings(value, allowed[key]) else values)[f"{key}={value}"] += count
        troubles = [
            ("key", keys, "outside the filter space", ""),
            ("value", values, "outside the filter space", ""),
            (
                "value",
                ambiguous,
                "wrong for having two readings",
                " Give the key a `decimal` mark in the filters file.",
            ),
        ]
        return [
            f"{some([name for name, _ in strays.most_common()], kind)} {trouble}: "
            f"{counted(strays.total(), 'predicted pair')}.{remedy}"
            for kind, strays, trouble, remedy in troubles
            if strays
        ]

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[FilterCase]:
        return apply_protocol(run, protocol)

    def numbered_cases(self, cases: Sequence[FilterCase]) -> dict[str, tuple[Sequence[FilterCase], Sequence[int]]]:
        return {"preferences": (cases, [len(case.wanted) for case in cases])}

    def describe(self, case: FilterCase, line: Line, top: int) -> Description:
        needed = edits(case)
        return Description(_by_key(case.wanted), _by_key(case.predicted), not needed, f"{needed} edits from the label")

    def right_answer(self, label: Line) -> Line:
        return right_answer(super().right_answer(label))

    def export_records(self, dataset: Dataset) -> dict[str, list[Line]]:
        domain, keys = dataset.space
        records = [
            {"key": key.name, "values": key.values, "meaning": key.meaning, "domain": domain, "type": key.type}
            | key.typing
            | ({"accepted_offers": True} if key.accepted_offers else {})
            for key in keys
        ]
        return {"filters.jsonl": records}

    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        if file.format == "text":
            raise no_plain_text(file, self.name)
        records, by_id = read_records(file, ids)
        if by_id is not None and has_states(by_id, dataset.space):
            records = hotel_states(file, by_id, ids, dataset.space)
        return read_filters(file, records, dataset)

    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        return [{"filters": grouped(expand(filters)), "usage": usage_fields(Usage())} for filters in raw], []


def _questions(examples: Iterable[FilterExample], dataset: Dataset) -> list[Question]:
    keys = key_fields(dataset.space)
    return [
        question(query, filters=answer.filters, **keys, **origin_field(query, dataset)) for query, answer in examples
    ]


def _turn_counts(dialogues: Sequence[Dialogue]) -> tuple[int, int]:
    """Of the customer's turns in labelled dialogues: how many have a label and are not the last, and how many none."""
    earlier = unlabelled = 0
    for dialogue in dialogues:
        if labels := turn_labels(dialogue):
            next_turns = [place + 1 for place, turn in enumerate(dialogue.turns) if turn.speaker == "seeker"]
            earlier += sum(turn in labels for turn in next_turns[:-1])
            unlabelled += len(next_turns) - len(labels)
    return earlier, unlabelled


def _by_key(filters: Iterable[Filter]) -> list[str]:
    return [f"{key}: {' | '.join(sorted(values))}" for key, values in sorted(grouped(filters).items())]
