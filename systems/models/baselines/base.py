"""How a baseline's recommender and generator become cached stages, and predictions."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ....core.digest import digest
from ....core.stages import Stage
from ....datasets import TrainingData
from ....datasets.model import TaskName
from ...base import Context
from ...neural.hub import describe
from ...neural.torch_system import Predictor, TorchSystem, predictor, trained_model, trained_stage

if TYPE_CHECKING:
    from ...neural.base_writer import BaseWriter
    from ...neural.ranker import Ranker


class NeuralBaseline(TorchSystem[Any]):
    """A baseline whose settings have a `recommender`, or a `generator` and a `decoding`, or all three.

    With `needs_graph`, the generator reads the trained recommender.
    """

    name: ClassVar[str]
    needs_graph = False
    needs_word_graph: ClassVar[bool] = False

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        """The untrained recommender."""
        raise NotImplementedError

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        """The untrained generator. With `needs_graph`, `recommender` is the trained one."""
        raise NotImplementedError

    def models(self, task: TaskName) -> Mapping[str, tuple[str, int | None]]:
        """The pretrained models and their numbers of layers, by role."""
        return {}

    @classmethod
    def unread_settings(cls, settings: Any, task: TaskName) -> Sequence[str]:
        if task == "recommend":
            return ["generator", "decoding"]
        return [] if cls.needs_graph else ["recommender"]

    def backbones(self, task: TaskName) -> dict[str, str]:
        named = {role: describe(*model) for role, model in self.models(task).items()}
        return named | (self.settings.decoding.describe() if task == "respond" else {})

    def check(self, data: TrainingData, task: TaskName) -> None:
        super().check(data, task)
        if self.needs_graph:
            super().check(data, "recommend")
        if self.needs_word_graph:
            data.word_graph()

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        return [*self._stages(data, context).values()]

    def build(self, data: TrainingData, context: Context) -> Predictor:
        if self.needs_word_graph:
            for note in data.word_graph().notes:
                self.note(note, context)
        stages = self._stages(data, context)
        recommender = self._recommender(stages, data, context) if "recommender" in stages else None
        if recommender and context.task == "recommend":
            self.model: Any = recommender
            return predictor(recommender, None, context, depth=self.ranking_depth)
        stage, schedule = stages["generator"], self.settings.generator.training
        self.model = trained_model(
            lambda: self.writer(data, context, recommender),
            lambda model, folder: model.fit(stage.name, data, schedule, context, folder),
            stage,
            context,
        )
        return predictor(self.model, self.settings.decoding, context)

    def _stages(self, data: TrainingData, context: Context) -> dict[str, Stage]:
        """The stages that the task needs, in order, by the part that they train."""
        parts = {}
        if context.task == "recommend" or self.needs_graph:
            read = self.settings.recommender.model_dump()
            if "pretraining" in read:
                parts["pretraining"] = read | {"training": None}
            parts["recommender"] = read
        if context.task == "respond":
            parts["generator"] = self.settings.generator.model_dump()
        models = [name for name, _ in self.models(context.task).values()]
        before = digest(data.word_graph().edges) if self.needs_word_graph else ""
        stages = {}
        for part, read in parts.items():
            stages[part] = trained_stage(f"{self.name}-{part}", 1, data, context, models, settings=read, before=before)
            before = stages[part].key
        return stages

    def _recommender(self, stages: Mapping[str, Stage], data: TrainingData, context: Context) -> "Ranker[Any]":
        from ...neural.checkpoints import restore

        settings, first, stage = self.settings.recommender, stages.get("pretraining"), stages["recommender"]

        def fit(model: Any, folder: Path) -> None:
            if first:
                pretrain = partial(model.pretrain, first.name, settings.pretraining, context)
                restore(model, context.cache.get(first, pretrain))
            model.fit_items(stage.name, settings.training, context, folder)

        return trained_model(lambda: self.ranker(data, context), fit, stage, context)
