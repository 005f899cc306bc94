"""DCRS as the harness sees it."""

from collections.abc import Sequence

from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, Context
from ...neural.hub import describe
from ...neural.torch_system import Predictor, TorchSystem
from .settings import PRESETS, DCRSSettings, GeneratorSettings
from .stages import Stages
from .turns import indexed_turns, search_depth


class DCRS(TorchSystem[DCRSSettings]):
    tasks = ("recommend", "respond")
    settings_type = DCRSSettings
    presets = PRESETS

    @classmethod
    def unread_settings(cls, settings: DCRSSettings, task: TaskName) -> Sequence[str]:
        unread = ["recommender"] if task == "respond" else []
        if not settings.writes(task):
            read = {"demonstration_tokens"} if settings.as_text else set()
            unread += ["decoding", *(f"generator.{name}" for name in GeneratorSettings.model_fields.keys() - read)]
        if not settings.indexes(task):
            unread += ["retriever", "retrieval", "demonstrations"]
        return unread

    def check(self, data: TrainingData, task: TaskName) -> None:
        super().check(data, task)
        for index in self.settings.indexes(task):
            search_depth(indexed_turns(data, index), self.settings.demonstrations)

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        return Stages(self.settings, data, context).needed()

    def backbones(self, task: TaskName) -> dict[str, str]:
        s = self.settings
        roles = {}
        if s.indexes(task) and s.retrieval == "learned":
            roles["retriever"] = describe(s.retriever.encoder, s.retriever.layers)
        if s.writes(task) and s.generator_prompts:
            roles["prompt encoder"] = describe(s.generator.prompt_encoder, s.generator.prompt_encoder_layers)
        if s.writes(task):
            roles |= {"generator": describe(s.language_model, s.generator.layers), **s.decoding.describe()}
        if task == "recommend":
            roles["recommender"] = describe(s.language_model, s.recommender.layers)
        return roles

    def build(self, data: TrainingData, context: Context) -> Predictor:
        from .pipeline import Pipeline

        return Pipeline(self.settings, data, context, self.ranking_depth or DEFAULT_DEPTH)
