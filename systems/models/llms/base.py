"""What `llm` and `llm-rerank` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ....datasets import Query, TitleResolver, TrainingData, Turn
from ...llm.system import TemplatedSystem
from .settings import ChatSettings

C = TypeVar("C", bound=ChatSettings)

_DOMAINS = {"redial": "movies", "inspired": "movies", "demo-movies": "movies", "opendialkg": "movies and books"}


class ChatSystem(TemplatedSystem[C]):
    prompts_folder = Path(__file__).with_name("prompts")

    @classmethod
    def preset_layers(cls, preset: str, dataset: str, changes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        layers = super().preset_layers(preset, dataset, changes)
        return [*layers, {"domain": _DOMAINS[dataset]}] if dataset in _DOMAINS else layers

    def __init__(self, settings: C) -> None:
        super().__init__(settings)
        self.recommender_only = not settings.seeker_turns

    def prepare(self, data: TrainingData) -> None:
        self.templates.shared["domain"] = self.settings.domain or data.space.domain or "items"
        self.resolver = TitleResolver(data)
        self.titles = {item.id: item.title for item in data.catalogue}

    def shown_turns(self, query: Query) -> tuple[Turn, ...]:
        return query.turns[-self.settings.turns :] if self.settings.turns else query.turns
