"""DCRS's four trained stages, each keyed on exactly what it reads."""

from ....datasets import TrainingData
from ...base import Context
from ...neural.torch_system import trained_stage
from ...stages import Stage
from .settings import DCRSSettings

_OF_PROMPTS = {"prompt_encoder", "prompt_encoder_layers", "prompt_tokens", "semantic_mapping", "detach_embeddings"}


class Stages:
    def __init__(self, settings: DCRSSettings, data: TrainingData, context: Context) -> None:
        self._settings, self._data, self._context = settings, data, context

    def needed(self) -> list[Stage]:
        settings, task = self._settings, self._context.task
        stages = []
        if settings.retrieves(task) and settings.retrieval == "learned":
            stages.append(self.retriever())
        if settings.writes(task):
            stages.append(self.generator())
        if task == "recommend":
            if settings.recommender.alignment.epochs:
                stages.append(self.alignment())
            stages.append(self.recommender())
        return stages

    def retriever(self) -> Stage:
        own = self._settings.retriever
        return trained_stage("dcrs-retriever", 1, self._data, self._context, [own.encoder], settings=own.model_dump())

    def generator(self) -> Stage:
        settings, own = self._settings, self._settings.generator
        return trained_stage(
            "dcrs-generator",
            1,
            self._data,
            self._context,
            [settings.language_model, own.prompt_encoder] if settings.generator_prompts else [settings.language_model],
            settings=own.model_dump(exclude=set() if settings.generator_prompts else _OF_PROMPTS),
            demonstrations=self._demonstrations(as_prompts=settings.generator_prompts),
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
            demonstrations=self._demonstrations(as_prompts=settings.borrows_entities),
            generator=[self.generator().key, settings.decoding.model_dump()] if own.use_response else None,
        )

    def _demonstrations(self, *, as_prompts: bool) -> object:
        """Which demonstrations a part sees, and in what form."""
        settings, own = self._settings, self._settings.retriever
        if not (as_prompts or settings.as_text):
            return None
        fixed = [settings.retrieval, own.corpus_size, own.context_tokens]
        source = self.retriever().key if settings.retrieval == "learned" else fixed
        return [source, settings.demonstrations, settings.as_text and settings.generator.demonstration_tokens]
