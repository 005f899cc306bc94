"""UniCRS as the harness sees it."""

from collections.abc import Sequence

from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.model import TaskName
from ...base import Context
from ...neural.hub import describe
from ...neural.torch_system import Predictor, TorchSystem
from .settings import PRESETS, UniCRSSettings
from .stages import stages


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

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        return stages(self.settings, data, context)

    def backbones(self, task: TaskName) -> dict[str, str]:
        s = self.settings
        role, layers = ("generator", s.generator.layers) if task == "respond" else ("recommender", s.recommender.layers)
        return {
            "encoder": describe(s.fusion.encoder, s.fusion.encoder_layers),
            role: describe(s.language_model, layers),
            **(s.decoding.describe() if task == "respond" else {}),
        }

    def build(self, data: TrainingData, context: Context) -> Predictor:
        from .pipeline import Pipeline

        return Pipeline(self.settings, data, context)
