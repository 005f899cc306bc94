"""What the harness knows about each task: its examples, labels, stored predictions, baselines and scorer."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from ..datasets import Dataset, Dialogue, Filter, Query, examples, filter_examples
from ..datasets.errors import some
from ..datasets.filters import allowed_values, expand, grouped, squeezed
from ..datasets.model import Task
from ..metrics import extract, recommend, respond, usage
from ..metrics.names import Protocol
from ..metrics.scores import Scores, Unscorable
from ..systems import Extraction, Ranking, Response
from .plurals import counted
from .record import Record

Line = dict[str, Any]
"""One line of a run's JSON Lines files."""


class Question(NamedTuple):
    query: Query
    label: Line


class Stored(NamedTuple):
    """A finished run, as it is scored."""

    record: Record
    labels: Sequence[Line]
    lines: Sequence[Line]
    catalogue: Sequence[Line]


class Rules(ABC):
    baselines: tuple[str, ...]
    """Run beside whatever is asked for."""

    @abstractmethod
    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]: ...

    @abstractmethod
    def stored(self, prediction: object, catalogue: Collection[str]) -> Line:
        """The prediction as it is stored. Raises `ValueError` for one that breaks the contract."""

    @abstractmethod
    def score(self, run: Stored, protocol: Protocol) -> Scores: ...

    def remarks(self, run: Stored, protocol: Protocol) -> list[str]:
        """What must be said about the predictions beside their scores."""
        return []

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        """The same, where it takes the dataset to tell. These are stored with the run."""
        return []


class _Recommend(Rules):
    baselines = ("popularity", "recent")

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return [Question(e.query, recommend.label(e)._asdict()) for e in examples(dialogues, "recommend")]

    def stored(self, prediction: object, catalogue: Collection[str]) -> Line:
        if not isinstance(prediction, Ranking):
            raise ValueError(f"it is a {type(prediction).__name__}, not a Ranking")
        items = list(prediction.items[: recommend.STORED_DEPTH])
        needed = min(recommend.STORED_DEPTH, len(catalogue))
        if any(score != score for score in prediction.scores):
            raise ValueError("it has NaN scores")
        if len(set(items)) < len(items):
            raise ValueError("it repeats an item")
        if strays := [item for item in items if item not in catalogue]:
            raise ValueError(f"{strays[0]!r} is not in the catalogue")
        if len(items) < needed:
            raise ValueError(f"it ranks {len(items)} items, and {needed} are needed")
        return {"items": items, "details": dict(prediction.details)}

    def score(self, run: Stored, protocol: Protocol) -> Scores:
        if protocol == "paper" and run.record.recommender_only and "seeker" in run.record.paper_speakers:
            raise Unscorable("it has predictions for the recommender's turns only")
        labels = [recommend.Label(**label) for label in run.labels]
        counts = {item["id"]: item["training_targets"] for item in run.catalogue}
        rankings = [line["items"] for line in run.lines]
        return recommend.score(labels, rankings, protocol, counts, run.record.paper_speakers, counts)


class _Respond(Rules):
    baselines = ("constant",)

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return [Question(e.query, respond.label(e)._asdict()) for e in examples(dialogues, "respond")]

    def stored(self, prediction: object, catalogue: Collection[str]) -> Line:
        if not isinstance(prediction, Response) or not isinstance(prediction.text, str):
            raise ValueError("it is not a Response with a text")
        return {"text": prediction.text, "details": dict(prediction.details)}

    def score(self, run: Stored, protocol: Protocol) -> Scores:
        labels = [respond.Label(**label) for label in run.labels]
        return respond.score(labels, [line["text"] for line in run.lines], protocol)

    def remarks(self, run: Stored, protocol: Protocol) -> list[str]:
        return respond.remarks([line["text"] for line in run.lines])


class _Extract(Rules):
    baselines = ("mentions",)

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return [Question(e.query, extract.label(e, dataset.space)._asdict()) for e in filter_examples(dialogues)]

    def stored(self, prediction: object, catalogue: Collection[str]) -> Line:
        if not isinstance(prediction, Extraction):
            raise ValueError(f"it is a {type(prediction).__name__}, not an Extraction")
        try:
            filters = grouped(expand(prediction.filters))
        except (TypeError, AttributeError) as error:
            raise ValueError("its filters are not texts, or lists of texts, by key") from error
        return {"filters": filters, "usage": asdict(prediction.usage), "details": dict(prediction.details)}

    def score(self, run: Stored, protocol: Protocol) -> Scores:
        scores = extract.score(list(map(filter_label, run.labels)), [line["filters"] for line in run.lines], protocol)
        return scores._replace(metrics={**scores.metrics, **usage.statistics([line["usage"] for line in run.lines])})

    def remarks(self, run: Stored, protocol: Protocol) -> list[str]:
        said = usage.remarks([line["usage"] for line in run.lines])
        if protocol == "paper":
            loose = extract.loose_matches(list(map(filter_label, run.labels)), [line["filters"] for line in run.lines])
            if loose:
                said.append(f"The paper protocol matches {counted(loose, 'value')} that standard does not.")
        return said

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        allowed = allowed_values(dataset.space)
        keys, values = Counter[str](), Counter[str]()
        for line in lines:
            for key, value, _ in expand(line["filters"]):
                if key not in allowed:
                    keys[key] += 1
                elif allowed[key] and squeezed(value) not in allowed[key]:
                    values[f"{key}={value}"] += 1
        return [
            f"{some([name for name, _ in strays.most_common()], kind)} outside the filter space: "
            f"{counted(strays.total(), 'predicted pair')}."
            for kind, strays in (("key", keys), ("value", values))
            if strays
        ]


def filter_label(line: Line) -> extract.Label:
    return extract.Label(line["id"], line["dialogue"], [Filter(*pair) for pair in line["filters"]], line["open_keys"])


TASKS: dict[Task, Rules] = {"recommend": _Recommend(), "respond": _Respond(), "extract": _Extract()}
