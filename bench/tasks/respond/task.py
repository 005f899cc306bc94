"""The `respond` task."""

from collections.abc import Callable, Sequence

from ....datasets import Dataset, Dialogue, examples
from ....datasets.files.user_file import UserFile
from ....datasets.text import clean
from ....datasets.titles.finder import ItemFinder
from ....metrics import Metric, ResponseCase
from ....metrics.registry import find_metric, find_metrics
from ....systems import Response
from ..abilities import FileTask, JudgedTask
from ..base import Description, Line, Protocol, Question, Scored, StoredRun, Storing, question, usage_if_any
from ..cleaning import cleaned
from ..prediction_files import Pairs, no_plain_text, read_records
from .files import Written, read_lines, read_responses, require_plain_responses
from .logs import log_records, read_log, require_same_order
from .protocols import PROTOCOLS, apply_protocol
from .texts import as_written, standard_texts


class Respond(FileTask[ResponseCase], JudgedTask[ResponseCase]):
    name = needs = "respond"
    title = "Response generation"
    demo = "demo-movies"
    baselines = ("constant",)
    protocols = PROTOCOLS
    metrics = find_metrics(
        [
            *("bleu-2", "bleu-3", "rouge-2", "rouge-l", "context-gain"),
            *("distinct-2", "distinct-3", "distinct-4", "top-reply-share"),
        ]
    )
    headline = find_metric("bleu-2")
    diagnostic_metric = find_metric("rouge-l")
    hidden_metrics = find_metrics(["names-item", "names-target"])
    rubric = "relevance"

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        return self.hidden_metrics if occurs(self.hidden_metrics[1]) else ()

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        asked = examples(dialogues, "respond")
        return [question(each.query, reference=each.answer.masked, targets=each.targets) for each in asked]

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        return {"respond examples": len(examples(dialogues, "respond"))}

    def to_line(self, prediction: object, storing: Storing) -> Line:
        if not isinstance(prediction, Response) or not isinstance(prediction.text, str):
            raise ValueError("it is not a Response with a text")
        text, writes_masks = prediction.text, storing.writes_masks or prediction.writes_masks
        response = {"text": text, "writes_masks": True} if writes_masks else _masked_line(text, storing.items)
        return {**response, **usage_if_any(prediction.usage), "details": dict(prediction.details)}

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[ResponseCase]:
        return apply_protocol(run, protocol)

    def describe(self, case: ResponseCase, line: Line, top: int) -> Description:
        """With its titles written out."""
        response = cleaned([as_written(line)])
        (answer,) = response.answers
        text = answer.text if case.protocol == "paper" else response.texts[0]
        return Description([case.reference], [text], None, "reasoning taken out" if answer.had_reasoning else "")

    def predicted_turns(self, run: StoredRun) -> list[list[list[str]]]:
        return [[["recommender", response]] for response in standard_texts(run).responses]

    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        if file.format != "text":
            if log := log_records(file):
                return read_log(file, log, ids)
            records, _ = read_records(file, ids)
            return read_responses(file, records)
        if layout == "trec":
            raise no_plain_text(file, self.name)
        if not layout:
            require_plain_responses(file, ids)
        return read_lines(file, ids)

    def check_file(self, file: UserFile, raw: Sequence[Written], questions: Sequence[Question]) -> None:
        if labels := [each.label for each in raw if each.label is not None]:
            require_same_order(file, labels, [label for _, label in questions])

    def from_file(self, raw: Sequence[Written], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        finder = ItemFinder(dataset.training)
        return [_masked_line(each.text, finder) for each in raw], []


def _masked_line(written: str, finder: ItemFinder) -> Line:
    """The `text` and `items` that `paper` scores and, if it differs, the response as it was `written`."""
    text, items = finder.masked(written)
    line: Line = {"text": text}
    if items:
        line["items"] = items
    if text != clean(written):
        line["written"] = written
    return line
