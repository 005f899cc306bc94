"""`load_model`: a saved system that takes plain messages."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict, cast

from ...core.digest import digest
from ...core.errors import InputError, Unanswered, require_known
from ...core.stages import StageCache
from ...datasets import MASK, Item, Query, Turn
from ...datasets.chat import ChatReader
from ...datasets.linking import spoken_name
from ...datasets.reasoning import without_reasoning
from ...datasets.titles.finder import ItemFinder
from ...datasets.titles.masks import with_one_mask
from ...datasets.titles.resolver import resolve_ranking
from ...systems import Context, Extraction, Ranking, Response, System
from ...systems.base import Prediction
from ...systems.hardware import Hardware
from ...systems.llm.messages import Limits
from ...systems.llm.service import Service
from ...systems.saved.data import DataReader
from ...systems.saved.manifest import SavedFolder, SavedTask
from ...systems.saved.restoring import Restored, changeable_settings
from ...systems.saved.writing import predict_in_order
from ..tasks.base import Storing
from ..tasks.registry import TASKS
from .folder import TITLE_WORDS

Messages = Sequence[Mapping[str, Any]]
_NO_ITEM = "that one"
"""Takes the place of a mask for which the system has no item."""
_SPACE_BEFORE_MARK = re.compile(r"^ +(?=[,.;:!?]+(?:\s|$)|'s\b)")
"""Training replies often have a space after a title, as in `Have you seen <movie> ?`."""


class NamedItem(TypedDict):
    id: str
    title: str


class Linked(TypedDict):
    items: list[NamedItem]
    entities: list[str]


class Model:
    """A saved system. Make one with `load_model`. Threads may share it, and are answered one batch at a time.

    Its methods take `messages` in OpenAI's layout, such as `[{"role": "user", "content": "Something like Heat?"}]`.

    Attributes:
        name: The system's label.
        tasks: Some of `recommend`, `respond` and `extract`.
        dataset: The name of the dataset that it was trained on.
        holds_training_text: Whether its folder has text of the training dialogues, which `details` may then show.
        catalogue: The items, by id.
        graph: The knowledge graph, whose nodes a query's `entities` are.
    """

    def __init__(self, folder: SavedFolder, by_task: Mapping[str, Restored]) -> None:
        self._folder, self._by_task, self._lock = folder, by_task, threading.Lock()
        self._data = next(iter(by_task.values())).data
        self._finder = ItemFinder(self._data)
        self.name, self.tasks, self.dataset = folder.manifest.name, tuple(by_task), folder.manifest.dataset
        self.holds_training_text = folder.manifest.holds_training_text
        self.catalogue: Mapping[str, Item] = {item.id: item for item in self._data.catalogue}
        self.graph = self._data.graph

    def __repr__(self) -> str:
        return f"<Model {self.name}, trained on {self.dataset}: {', '.join(self.tasks)}>"

    @property
    def notes(self) -> list[str]:
        """What a report would say beside its scores."""
        return list(dict.fromkeys(note for restored in self._by_task.values() for note in restored.notes))

    def recommend(self, messages: Messages, k: int = 10) -> list[NamedItem]:
        """Return the best `k` items that the messages do not name yet, each with its `id` and `title`.

        There may be fewer, since most systems rank only 100.
        """
        query = self.query(messages)
        return self.top_items(query, cast(Ranking, self._answer("recommend", query)), k)

    def respond(self, messages: Messages) -> str:
        """Return the assistant's next message. Where it names items, they are the best of `recommend`."""
        query = self.query(messages)
        text = cast(Response, self._answer("respond", query)).text
        needs_items = MASK in with_one_mask(text) and "recommend" in self.tasks
        return self.fill(query, text, cast(Ranking, self._answer("recommend", query)) if needs_items else None)

    def extract(self, messages: Messages) -> dict[str, list[str]]:
        """Return the customer's filters: for each key, its values."""
        return dict(cast(Extraction, self._answer("extract", self.query(messages, "extract"))).filters)

    def query(self, messages: Messages, task: str = "recommend") -> Query:
        """Turn messages into a query for `predict`, with their titles and entities linked.

        Args:
            messages: The chat so far. Those of the roles `system` and `tool` are passed over.
            task: `recommend` and `respond` have the same query. That of `extract` ends on the user's last message.

        Raises:
            InputError: If the messages are not in OpenAI's layout.
        """
        is_per_turn = task != "extract"
        turns = self._chat.turns(messages, link=is_per_turn)
        if not is_per_turn and len(turns) > 1 and turns[-1].speaker != "seeker":
            turns = turns[:-1]
        return Query(f"chat-{digest(turns)}", turns, "recommender" if is_per_turn else None)

    def linked(self, turns: Sequence[Turn]) -> Linked:
        """Return the `items` that some of a query's turns mention, and the names of their other `entities`."""
        items = [self.catalogue[id] for id in dict.fromkeys(id for turn in turns for id in turn.items)]
        nodes = dict.fromkeys(node for turn in turns for node in turn.entities)
        of_items = {item.entity for item in items}
        others = [node for node in nodes if node not in of_items]
        names = [spoken_name(self._data.graph.entities[node]) for node in others]
        return {"items": [{"id": item.id, "title": item.title} for item in items], "entities": names}

    def predict(self, task: str, queries: Sequence[Query]) -> list[Prediction]:
        """Answer a batch of queries as the system does in a run. They may repeat, or be of one dialogue.

        Returns:
            For each query a `Ranking` with `items`, a `Response` that may still have `<movie>`, or an `Extraction`.

        Raises:
            InputError: If the model lacks the task.
        """
        if task not in self._by_task:
            raise InputError(f"{self.name} was saved for {' and '.join(self.tasks)}, and not for {task}.")
        distinct = list(dict.fromkeys(queries))
        with self._lock:
            answers = map(self._plain, predict_in_order(self._by_task[task].predict, distinct))
            by_query = dict(zip(distinct, answers, strict=True))
        return [by_query[query] for query in queries]

    def system(self, task: str) -> System[Any]:
        """Return the restored system that does one of its `tasks`."""
        return self._by_task[task].system

    def top_items(self, query: Query, ranking: Ranking, k: int = 10) -> list[NamedItem]:
        """Return the ranking's best `k` items, without those that the query has mentioned."""
        if isinstance(k, bool) or not isinstance(k, int) or k < 1:
            raise InputError(f"k must be a whole number from 1, not {k!r}.")
        mentioned = set(query.items)
        new = [id for id in ranking.items if id in self.catalogue and id not in mentioned]
        return [{"id": id, "title": self.catalogue[id].title} for id in new[:k]]

    def fill(self, query: Query, text: str, ranking: Ranking | None) -> str:
        """Return a response's text with the ranking's `top_items` in the place of its masks, in order."""
        first, *rest = with_one_mask(without_reasoning(text).text).strip().split(MASK)
        titles = iter([item["title"] for item in self.top_items(query, ranking, len(rest))] if ranking and rest else [])
        return first + "".join(next(titles, _NO_ITEM) + _SPACE_BEFORE_MARK.sub("", piece) for piece in rest)

    def details(self, prediction: Prediction) -> dict[str, Any]:
        """Return a prediction's details, such as PEARL's `sentence`.

        Each of its `demonstrations` has an `id`, the training turn as `response`, and the turn before as `context`.
        """
        details = dict(prediction.details)
        if "demonstrations" in details:
            details["demonstrations"] = [self._demonstration(id) for id in details["demonstrations"]]
        return details

    def _demonstration(self, id: str) -> dict[str, str]:
        dialogue, _, place = str(id).rpartition(":")
        turns = self._training_turns.get(dialogue, ())
        if not (place.isdigit() and 0 < int(place) < len(turns)):
            return {"id": id, "context": "", "response": ""}
        return {"id": id, "context": turns[int(place) - 1].text, "response": turns[int(place)].text}

    @cached_property
    def _training_turns(self) -> dict[str, Sequence[Turn]]:
        """By dialogue, from the tasks that hold their text."""
        dialogues = (dialogue for restored in self._by_task.values() for dialogue in restored.data.train)
        return {each.id: each.turns for each in dialogues if each.turns and type(each.turns[0]) is Turn}

    @cached_property
    def _chat(self) -> ChatReader:
        return ChatReader(self._data, self._finder.resolver, self._folder.file(TITLE_WORDS).json(dict[str, int]))

    def _answer(self, task: str, query: Query) -> Prediction:
        (prediction,) = self.predict(task, [query])
        if prediction.usage.unanswered:
            raise Unanswered(1, str(prediction.details.get("error")))
        return prediction

    def _plain(self, prediction: Prediction) -> Prediction:
        """The prediction with ids for titles, and with filters as a run stores them."""
        if isinstance(prediction, Ranking) and len(prediction.titles):
            return replace(prediction, items=resolve_ranking(self._finder.resolver, prediction.titles)[0], titles=())
        if isinstance(prediction, Extraction):
            line = TASKS["extract"].to_line(prediction, Storing(self._finder, None, False))
            return replace(prediction, filters=line["filters"])
        return prediction


def load_model(
    folder: str | Path,
    allow_code: bool = False,
    *,
    set: Mapping[str, Any] | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Model:
    """Load what `save` has written. It needs no dataset and no cache, and trains nothing.

    Args:
        folder: The saved folder.
        allow_code: Whether a plug-in in it may run. That is any code at all, so allow it only for a folder you trust.
        set: Settings by dotted key: `llm` or `url`, and those that the folder lacks because they had a secret.
        device: `auto`, `cpu`, `mps`, `cuda` or `cuda:N`.
        precision: By default the one that it was trained in, if this machine has it. A local LLM uses the
            machine's own default.

    Returns:
        The model, ready for all the tasks that it was saved for.

    Raises:
        InputError: If the folder is missing, damaged or of a newer format, or has code that is not allowed.
    """
    saved, changes = SavedFolder(Path(folder)), dict(set or {})
    require_known("setting", changes, changeable_settings(saved))
    hardware, reader = Hardware(device, precision, StageCache()), DataReader(saved)
    service = Service(Limits(), hardware)
    service.caching = False  # what users say to it is not stored
    tasks: Sequence[SavedTask] = list(saved.manifest.tasks)
    by_task = {task: Restored(saved, task, changes, allow_code=allow_code) for task in tasks}
    for task, restored in by_task.items():
        restored.fit(reader, Context(task, hardware=hardware, llm=service))
    return Model(saved, {str(task): restored for task, restored in by_task.items()})
