"""A saved system's replies to a batch of requests, as JSON. The terminal and the page show the same replies."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ...core.errors import InputError, Stopped, Unanswered
from ...datasets import MASK, Query
from ...datasets.titles.masks import with_one_mask
from ...datasets.titles.resolver import is_miss, missed_name
from ...systems import Extraction, Ranking, Response
from ...systems.base import Prediction, total_usage
from ...systems.models.http.linked import LinkedReader
from ...systems.progress import Progress
from ..config.serving_options import Loading
from ..saving.model import load_model
from ..tasks.abilities import RankingTask
from ..tasks.registry import TASKS
from .questions import Question

Reply = dict[str, Any]
_Predictions = Mapping[tuple[str, Query], Prediction]
"""By task and query."""
(_RANKING_TASK,) = (name for name, task in TASKS.items() if isinstance(task, RankingTask))
_IS_PER_TURN: dict[str, bool] = {name: task.per_turn for name, task in TASKS.items()}


class Answerer:
    """Answers a request with `linked` as the system does in a run, and any other as the model's own methods do."""

    def __init__(self, folder: Path, options: Loading, progress: Progress) -> None:
        progress.note(f"Loading {folder}.")
        self._model = model = load_model(
            folder, options.allow_code, set=options.set, device=options.device, precision=options.precision
        )
        for note in model.notes:
            progress.note(note)
        model.query([{"role": "user", "content": "Hello"}])  # or the first caller would wait for the linker
        self.name, self.tasks, self.folder_name = model.name, model.tasks, folder.resolve().name

    def answer(self, questions: Sequence[Question]) -> list[Reply]:
        """A reply for each question. Raises `InputError` if any of them is bad."""
        asked = [self._queries(question) for question in questions]
        predictions = self._predict(pair for by_task in asked for pair in by_task.items())
        to_fill = (
            (_RANKING_TASK, query)
            for question, by_task in zip(questions, asked, strict=True)
            for task, query in by_task.items()
            if not question.linked and self._needs_items(predictions[task, query])
        )
        predictions |= self._predict(pair for pair in to_fill if pair not in predictions)
        return [self._reply(question, by_task, predictions) for question, by_task in zip(questions, asked, strict=True)]

    def _queries(self, question: Question) -> dict[str, Query]:
        """By task."""
        if question.task is not None and question.task not in self.tasks:
            raise InputError(f"Bad request: task: {self.name} was saved for {' and '.join(self.tasks)} only.")
        if not question.linked:
            tasks = [question.task] if question.task else self.tasks
            alike = {_IS_PER_TURN[task]: task for task in tasks}  # these have one query, so link the text once
            queries = {per_turn: self._model.query(question.messages, task) for per_turn, task in alike.items()}
            return {task: queries[_IS_PER_TURN[task]] for task in tasks}
        texts = [message.get("content") for message in question.messages]
        if not (question.task and all(isinstance(text, str) for text in texts)):
            raise InputError("A request with `linked` needs a `task`, and a text as each message's `content`.")
        return {question.task: self._linked_reader.query(question.linked, list(map(str, texts)))}

    @cached_property
    def _linked_reader(self) -> LinkedReader:
        return LinkedReader(self._model.catalogue.keys(), self._model.graph)

    def _predict(self, pairs: Iterable[tuple[str, Query]]) -> dict[tuple[str, Query], Prediction]:
        by_task: dict[str, list[Query]] = {}
        for task, query in pairs:
            by_task.setdefault(task, []).append(query)
        predictions = {}
        for task, queries in by_task.items():
            try:
                answers = self._model.predict(task, queries)
            except InputError as error:  # such as a key that an LLM's service refuses, which no caller can mend
                raise Stopped(str(error)) from error
            for query, prediction in zip(queries, answers, strict=True):
                if prediction.usage.unanswered:
                    raise Unanswered(1, str(prediction.details.get("error")))
                predictions[task, query] = prediction
        return predictions

    def _needs_items(self, prediction: Prediction) -> bool:
        has_masks = isinstance(prediction, Response) and MASK in with_one_mask(prediction.text)
        return has_masks and _RANKING_TASK in self.tasks

    def _reply(self, question: Question, by_task: Mapping[str, Query], predictions: _Predictions) -> Reply:
        reply: Reply = {}
        for task, query in by_task.items():
            prediction = predictions[task, query]
            if isinstance(prediction, Extraction):
                reply["filters"] = prediction.filters
            elif question.linked:
                reply |= self._as_in_a_run(task, prediction, question.depth)
            elif isinstance(prediction, Ranking):
                reply["items"] = self._model.top_items(query, prediction, question.depth)
            else:
                ranking = predictions.get((_RANKING_TASK, query))
                reply["text"] = self._model.fill(
                    query, prediction.text, ranking if isinstance(ranking, Ranking) else None
                )
            if not question.task:
                reply |= self._grounds(query, prediction)
        usage = total_usage([predictions[pair].usage for pair in by_task.items()])
        if usage.tokens_in or usage.tokens_out:
            reply["usage"] = {"prompt_tokens": usage.tokens_in, "completion_tokens": usage.tokens_out}
        return reply

    def _as_in_a_run(self, task: str, prediction: Ranking | Response, depth: int) -> Reply:
        """A response keeps its masks, and a ranking its mentioned items and its misses."""
        system = self._model.system(task)
        if isinstance(prediction, Response):
            return {"text": prediction.text, "writes_masks": system.writes_masks or prediction.writes_masks}
        places = prediction.items[: min(depth, system.ranking_depth or depth)]
        return {"items": list(map(self._item, places))}

    def _item(self, place: str) -> dict[str, str]:
        if is_miss(place):
            return {"title": missed_name(place)}
        return {"id": place, "title": self._model.catalogue[place].title}

    def _grounds(self, query: Query, prediction: Prediction) -> Reply:
        """What an answer rests on: the links in the user's last turn, and any filters, sentence or demonstrations."""
        grounds: Reply = {}
        if not isinstance(prediction, Extraction):
            grounds["found"] = self._model.linked([turn for turn in query.turns if turn.speaker == "seeker"][-1:])
        details = self._model.details(prediction)
        if isinstance(prediction, Ranking) and _are_filters(details.get("filters")):
            grounds["filters"] = details["filters"]
        if isinstance(details.get("sentence"), str):
            grounds["sentence"] = details["sentence"]
        if quoted := [each["response"] for each in details.get("demonstrations", ()) if each["response"]]:
            grounds["demonstrations"] = quoted
        return grounds


def _are_filters(value: object) -> bool:
    """Whether it has a list of texts for each key, as in `filtered`'s details. A plug-in's may hold anything."""
    return isinstance(value, dict) and all(
        isinstance(values, list) and all(isinstance(text, str) for text in values) for values in value.values()
    )
