"""DCRS's cached stages, each keyed on exactly what it reads."""

from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.examples import TurnTask
from ...base import Context
from ...neural.torch_system import trained_stage
from .settings import DCRSSettings

_OF_MAPPING = {
    "prompt_encoder",
    "prompt_encoder_layers",
    "prompt_tokens",
    "prompt_slots",
    "semantic_mapping",
    "mapping",
}
_OF_PROMPTS = _OF_MAPPING | {"detach_embeddings"}
_OF_INDEX = {"index", "corpus_size"}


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
        own = self._settings.retriever
        read = own.model_dump(exclude=_OF_INDEX)
        return trained_stage("dcrs-retriever", 2, self._data, self._context, [own.encoder], settings=read)

    def index(self, task: TurnTask | None) -> Stage:
        """The vectors of the turns that are searched."""
        size = self._settings.retriever.corpus_size
        return Stage("dcrs-index", 1, {"retriever": self.retriever().key, "task": task, "corpus_size": size})

    def mapping(self) -> Stage:
        own = self._settings.generator
        models = [self._settings.language_model, own.prompt_encoder]
        read = own.model_dump(include=_OF_MAPPING | {"demonstration_tokens", "vocabulary"})
        return trained_stage("dcrs-mapping", 1, self._data, self._context, models, settings=read)

    def generator(self) -> Stage:
        settings, own = self._settings, self._settings.generator
        return trained_stage(
            "dcrs-generator",
            1,
            self._data,
            self._context,
            [settings.language_model, own.prompt_encoder] if settings.generator_prompts else [settings.language_model],
            settings=own.model_dump(exclude=set() if settings.generator_prompts else _OF_PROMPTS),
            demonstrations=self._demonstrations("respond"),
        )

    def alignment(self) -> Stage:
        return self._reader("dcrs-alignment", exclude={"training"})

    def recommender(self) -> Stage:
        if not self._settings.recommender.alignment.epochs:
            return self._reader("dcrs-recommender", exclude={"alignment", "candidates"})
        schedule = self._settings.recommender.training.model_dump()
        return Stage("dcrs-recommender", 1, {"alignment": self.alignment().key, "training": schedule})

    def _reader(self, name: str, exclude: set[str]) -> Stage:
        settings, own = self._settings, self._settings.recommender
        return trained_stage(
            name,
            1,
            self._data,
            self._context,
            [settings.language_model],
            settings=own.model_dump(exclude=exclude),
            demonstrations=self._demonstrations("recommend"),
            generator=[self.generator().key, settings.decoding.model_dump()] if own.use_response else None,
        )

    def _demonstrations(self, part: TurnTask) -> object:
        """Which demonstrations the model for `part` sees, and in what form."""
        settings, own = self._settings, self._settings.retriever
        if not settings.shows_demonstrations(part):
            return None
        index = settings.index_of(part)
        fixed = [settings.retrieval, index, own.corpus_size, own.context_tokens, own.title_tokens]
        source = self.index(index).key if settings.retrieval == "learned" else fixed
        return [source, settings.demonstrations, settings.as_text and settings.generator.demonstration_tokens]
