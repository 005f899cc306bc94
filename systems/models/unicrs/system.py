"""UniCRS as the harness sees it."""

from collections.abc import Sequence

from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.model import TaskName
from ...base import Context
from ...neural.hub import describe
from ...neural.torch_system import Predictor, TorchSystem, predictor, trained_stage
from .settings import PRESETS, UniCRSSettings


class UniCRS(TorchSystem[UniCRSSettings]):
    tasks = ("recommend", "respond")
    settings_type = UniCRSSettings
    presets = PRESETS

    @classmethod
    def unread_settings(cls, settings: UniCRSSettings, task: TaskName) -> Sequence[str]:
        """The generator starts from the pre-training, which reads the rest of the recommender's."""
        if task == "recommend":
            return ["generator", "decoding"]
        return ["recommender.training", "recommender.prefix_length"]

    def stages(self, data: TrainingData, context: Context) -> tuple[Stage, Stage]:
        """The pre-training that both tasks share, and the task's own training."""
        settings = self.settings
        models = [settings.language_model, settings.fusion.encoder]
        reader = settings.recommender.model_dump(exclude={"training", "prefix_length"})
        pretraining = trained_stage(
            "unicrs-pretraining", 1, data, context, models, fusion=settings.fusion.model_dump(), reader=reader
        )
        part = "recommender" if context.task == "recommend" else "generator"
        inputs = {"pretraining": pretraining.key, "settings": getattr(settings, part).model_dump()}
        return pretraining, Stage(f"unicrs-{part}", 1, inputs)

    def backbones(self, task: TaskName) -> dict[str, str]:
        s = self.settings
        role, layers = ("generator", s.generator.layers) if task == "respond" else ("recommender", s.recommender.layers)
        return {
            "encoder": describe(s.fusion.encoder, s.fusion.encoder_layers),
            role: describe(s.language_model, layers),
            **(s.decoding.describe() if task == "respond" else {}),
        }

    def build(self, data: TrainingData, context: Context) -> Predictor:
        from .pipeline import trained

        self.model = trained(self.settings, *self.stages(data, context), data, context)
        return predictor(self.model, self.settings.decoding, context, depth=self.ranking_depth, timed_as="prompts")
