"""DCRS's cached stages, each keyed on exactly what it reads."""

from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.examples import TurnTask
from ...base import Context
from ...neural.torch_system import trained_stage
from .settings import DCRSSettings

_MAPPING_SETTINGS = {
    "prompt_encoder",
    "prompt_encoder_layers",
    "prompt_tokens",
    "prompt_slots",
    "semantic_mapping",
    "mapping",
}
_PROMPT_SETTINGS = _MAPPING_SETTINGS | {"detach_embeddings"}
_INDEX_SETTINGS = {"index", "corpus_size"}


class Stages:
    def __init__(self, settings: DCRSSettings, data: TrainingData, context: Context) -> None:
        self._settings, self._data, self._context = settings, data, context

    def needed(self) -> list[Stage]:
        settings, task = self._settings, self._context.task
        stages = []
        if settings.indexes(task) and settings.retrieval == "learned":
            stages += [self.retriever(), *map(self.index, settings.indexes(task))]
        if settings.writes(task):
            if settings.pretrains_mapping:
                stages.append(self.mapping())
            stages.append(self.generator())
        if task == "recommend":
            if settings.recommender.alignment.epochs:
                stages.append(self.alignment())
            stages.append(self.recommender())
        return stages

    def retriever(self) -> Stage:
        retriever = self._settings.retriever
        read = retriever.model_dump(exclude=_INDEX_SETTINGS)
        return trained_stage("dcrs-retriever", 2, self._data, self._context, [retriever.encoder], settings=read)

    def index(self, task: TurnTask | None) -> Stage:
        """The vectors of the turns that are searched."""
        size = self._settings.retriever.corpus_size
        return Stage("dcrs-index", 1, {"retriever": self.retriever().key, "task": task, "corpus_size": size})

    def mapping(self) -> Stage:
        generator = self._settings.generator
        models = [self._settings.language_model, generator.prompt_encoder]
        read = generator.model_dump(include=_MAPPING_SETTINGS | {"demonstration_tokens", "vocabulary"})
        return trained_stage("dcrs-mapping", 1, self._data, self._context, models, settings=read)

    def generator(self) -> Stage:
        settings, generator = self._settings, self._settings.generator
        return trained_stage(
            "dcrs-generator",
            1,
            self._data,
            self._context,
            [settings.language_model, generator.prompt_encoder]
            if settings.generator_prompts
            else [settings.language_model],
            settings=generator.model_dump(exclude=set() if settings.generator_prompts else _PROMPT_SETTINGS),
            demonstrations=self._demonstrations("respond"),
        )

    def alignment(self) -> Stage:
        return self._recommender_stage("dcrs-alignment", exclude={"training"})

    def recommender(self) -> Stage:
        if not self._settings.recommender.alignment.epochs:
            return self._recommender_stage("dcrs-recommender", exclude={"alignment", "candidates"})
        schedule = self._settings.recommender.training.model_dump()
        return Stage("dcrs-recommender", 1, {"alignment": self.alignment().key, "training": schedule})

    def _recommender_stage(self, name: str, exclude: set[str]) -> Stage:
        settings, recommender = self._settings, self._settings.recommender
        return trained_stage(
            name,
            1,
            self._data,
            self._context,
            [settings.language_model],
            settings=recommender.model_dump(exclude=exclude),
            demonstrations=self._demonstrations("recommend"),
            generator=[self.generator().key, settings.decoding.model_dump()] if recommender.use_response else None,
        )

    def _demonstrations(self, part: TurnTask) -> object:
        """Which demonstrations the model for `part` sees, and in what form."""
        settings, retriever = self._settings, self._settings.retriever
        if not settings.shows_demonstrations(part):
            return None
        index = settings.index_of(part)
        fixed = [settings.retrieval, index, retriever.corpus_size, retriever.context_tokens, retriever.title_tokens]
        source = self.index(index).key if settings.retrieval == "learned" else fixed
        return [source, settings.demonstrations, settings.as_text and settings.generator.demonstration_tokens]
