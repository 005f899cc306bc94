"""The `respond` task."""

from collections.abc import Callable, Sequence
from typing import Any

from ....datasets import Dataset, Dialogue, examples
from ....datasets.files.user_file import UserFile
from ....datasets.reasoning import without_reasoning
from ....datasets.text import clean
from ....datasets.titles.finder import ItemFinder
from ....metrics import Metric, ResponseCase
from ....metrics.registry import find_metric, find_metrics
from ....systems import Response
from ..base import Description, Line, Protocol, Question, Scored, StoredRun, Storing, Task, question, usage_if_any
from ..prediction_files import Pairs, no_plain_text, read_records
from .files import read_lines, read_responses, require_plain_responses
from .protocols import PROTOCOLS, apply_protocol


class Respond(Task[ResponseCase]):
    name = "respond"
    title = "Response generation"
    demo = "demo-movies"
    baselines = ("constant",)
    protocols = PROTOCOLS
    metrics = find_metrics(
        ["bleu-2", "bleu-3", "rouge-2", "rouge-l", "distinct-2", "distinct-3", "distinct-4", "top-reply-share"]
    )
    headline = find_metric("bleu-2")
    finest = find_metric("rouge-l")
    diagnostics = find_metrics(["names-item", "names-target"])
    is_rated = True
    rubric = "relevance"
    corrected_since_format_1 = True

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        return self.diagnostics if occurs(self.diagnostics[1]) else ()

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        asked = examples(dialogues, "respond")
        return [question(each.query, reference=each.answer.masked, targets=each.targets) for each in asked]

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        return {"respond examples": len(examples(dialogues, "respond"))}

    def to_line(self, prediction: object, storing: Storing) -> Line:
        if not isinstance(prediction, Response) or not isinstance(prediction.text, str):
            raise ValueError("it is not a Response with a text")
        said = {"text": prediction.text} if storing.writes_masks else _masked_line(prediction.text, storing.items)
        return {**said, **usage_if_any(prediction.usage), "details": dict(prediction.details)}

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[ResponseCase]:
        return apply_protocol(run, protocol)

    def describe(self, case: ResponseCase, line: Line, top: int) -> Description:
        answer = without_reasoning(line.get("written") or line["text"])
        return Description([case.reference], [answer.text], None, "reasoning taken out" if answer.had_reasoning else "")

    def said(self, line: Line) -> list[list[str]]:
        return [["recommender", without_reasoning(line["text"]).text]]

    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        if file.format != "text":
            records, _ = read_records(file, ids)
            return read_responses(file, records)
        if layout == "trec":
            raise no_plain_text(file, self.name)
        if not layout:
            require_plain_responses(file, ids)
        return read_lines(file, ids)

    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        finder = ItemFinder(dataset.training)
        return [_masked_line(text, finder) for text in raw], []


def _masked_line(written: str, finder: ItemFinder) -> Line:
    """The `text` to score and, where they apply, the `items` that it names and the response as it was `written`."""
    text, items = finder.masked(written)
    line: Line = {"text": text}
    if items:
        line["items"] = items
    if text != clean(written):
        line["written"] = written
    return line
