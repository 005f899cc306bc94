"""`dense` as the harness sees it."""

from collections.abc import Sequence
from functools import partial

from ....core.digest import digest
from ....core.libraries import require_library
from ....core.stages import Stage
from ....datasets import Query, TrainingData
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, Context, Ranking, System
from ...neural.descriptions import descriptions
from ...neural.hub import revision
from .settings import DenseSettings


class Dense(System[DenseSettings]):
    """It reads the catalogue, and no training dialogue.

    The catalogue is embedded once, on `--device` and in `--precision`, and then takes 1.5 kB an item with MiniLM.
    """

    tasks = ("recommend",)
    settings_type = DenseSettings

    @property
    def uses_hardware(self) -> bool:
        return True

    def check(self, data: TrainingData, task: TaskName) -> None:
        require_library("torch", "it")

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        inputs = {
            "descriptions": digest(descriptions(data.catalogue, with_details=True)),
            "encoder": revision(self.settings.encoder),
            "precision": context.hardware.precision,
        }
        return [Stage("item-embeddings", 1, inputs)]

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {"encoder": self.settings.encoder}

    def fit(self, data: TrainingData, context: Context) -> None:
        from . import index

        (stage,) = self.stages(data, context)
        folder = context.cache.get(stage, partial(index.write, self.settings.encoder, data.catalogue, context))
        self._index = index.Index(self.settings, data.catalogue, context.hardware.device, folder)

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        return self._index.rank(queries, self.ranking_depth or DEFAULT_DEPTH)
