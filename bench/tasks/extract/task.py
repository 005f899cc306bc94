"""The `extract` task."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ....datasets import Dataset, Dialogue, Filter, TrainingData, filter_examples
from ....datasets.common.errors import some
from ....datasets.common.plurals import counted
from ....datasets.files.fields import value_texts
from ....datasets.files.user_file import UserFile
from ....datasets.filters import expand, grouped, typings
from ....datasets.values import is_allowed
from ....metrics import FilterCase
from ....metrics.filters.pairs import edits
from ....metrics.registry import find_metric, find_metrics
from ....systems import Extraction, Usage
from ..base import (
    Breakdown,
    Description,
    Line,
    Part,
    Protocol,
    Question,
    Scored,
    StoredRun,
    Storing,
    Task,
    question,
    usage_fields,
)
from ..prediction_files import Pairs, no_plain_text, read_records
from .files import read_filters, read_multiwoz
from .keys import by_key, errors
from .protocols import OPTIONS, PROTOCOLS, apply_protocol

_FORMAT_1_OPTIONS = "|fuzz:75,keys:open|"


class Extract(Task[FilterCase]):
    name = "extract"
    title = "Preference extraction"
    demo = "demo-laptops"
    baselines = ("mentions",)
    protocols = PROTOCOLS
    metrics = find_metrics(["em", "f1", "fed"])
    headline = find_metric("em")
    breakdowns = {"preferences": Breakdown("preferences in the label", tuple(range(11)))}
    part = Part("key", find_metrics(["precision", "recall", "f1"]))
    finest = find_metric("fed")
    per_turn = False
    right_when = "is exactly right"
    corrected_since_format_1 = True

    def training_data(self, dataset: Dataset) -> TrainingData:
        """An extractor learns from the exemplar pool alone, so it is not given the validation split."""
        return dataset.training_replayed

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        open_keys = [key.name for key in dataset.space.keys if key.open]
        typed = {"typed_keys": typings(dataset.space)} if typings(dataset.space) else {}
        asked = filter_examples(dialogues)
        return [question(query, filters=answer.filters, open_keys=open_keys, **typed) for query, answer in asked]

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        labels = [example.answer.filters for example in filter_examples(dialogues)]
        return {"filter pairs": sum(map(len, labels)), "dialogues with no filter": labels.count(())}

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
        keys, values = Counter[str](), Counter[str]()
        for line in lines:
            for key, value, _ in expand(line["filters"]):
                if key not in allowed:
                    keys[key] += 1
                elif not is_allowed(value, allowed[key]):
                    values[f"{key}={value}"] += 1
        return [
            f"{some([name for name, _ in strays.most_common()], kind)} outside the filter space: "
            f"{counted(strays.total(), 'predicted pair')}."
            for kind, strays in (("key", keys), ("value", values))
            if strays
        ]

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[FilterCase]:
        return apply_protocol(run, protocol)

    def slices(self, cases: Sequence[FilterCase]) -> dict[str, tuple[Sequence[FilterCase], Sequence[int]]]:
        return {"preferences": (cases, [len(case.wanted) for case in cases])}

    def part_size(self, cases: Sequence[FilterCase]) -> int:
        return sum(len(case.wanted) for case in cases)

    def cut(self, cases: Sequence[FilterCase]) -> dict[str, list[FilterCase]]:
        return by_key(cases)

    def errors(self, cases: Iterable[FilterCase], seeds: int) -> Line:
        return errors(cases, seeds)

    def describe(self, case: FilterCase, line: Line, top: int) -> Description:
        needed = edits(case)
        return Description(_by_key(case.wanted), _by_key(case.predicted), not needed, f"{needed} edits from the label")

    def upgraded_signature(self, signature: str) -> str:
        """Format 1's `standard` differs from today's only where it was wrong."""
        return signature.replace(_FORMAT_1_OPTIONS, f"|{OPTIONS['standard']}|")

    def export_records(self, dataset: Dataset) -> dict[str, list[Line]]:
        domain, keys = dataset.space
        records = [
            {"key": key.name, "values": key.values, "meaning": key.meaning, "domain": domain, "type": key.type}
            | key.typing
            for key in keys
        ]
        return {"filters.jsonl": records}

    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        if file.format == "text":
            raise no_plain_text(file, self.name)
        records, by_id = read_records(file, ids)
        if by_id is not None and all(isinstance(turns, list) for turns in by_id.values()):
            return read_multiwoz(file, by_id, ids)
        return read_filters(file, records, dataset)

    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        return [{"filters": grouped(expand(filters)), "usage": usage_fields(Usage())} for filters in raw], []


def _by_key(filters: Iterable[Filter]) -> list[str]:
    return [f"{key}: {' | '.join(sorted(values))}" for key, values in sorted(grouped(filters).items())]
