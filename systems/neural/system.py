"""The base class of a user's torch system."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ...core.stages import Stage
from ...datasets import InputError, TrainingData
from ...datasets.model import TaskName
from ..base import Context, Settings, require_settings
from .settings import FEW, NeuralSettings
from .torch_system import Predictor, TorchSystem, predictor, trained_model, trained_stage

if TYPE_CHECKING:
    from .ranker import Ranker
    from .writer import Writer

N = TypeVar("N", bound=NeuralSettings)

_METHODS = {"recommend": "ranker", "respond": "writer"}


class NeuralSystem(TorchSystem[N]):
    """A system around a torch model. Set `tasks`, and write `ranker` for `recommend` or `writer` for `respond`.

    The model is seeded, moved to the device, and trained in batches by the setting `training`, with validation after
    each epoch and a checkpoint every minute. A stopped run goes on from its checkpoint, and the weights are cached.

    If the model loads pretrained weights, return their names by role from `backbones`. Reports then name them, and
    another revision makes a new run.

    Attributes:
        needs_graph: Set it to True, and a dataset without a knowledge graph is refused before any run starts.
        model: The trained model, after `fit`.
    """

    settings_type: ClassVar[type[Settings]] = NeuralSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"smoke": {"training": FEW}}
    needs_graph: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        require_settings(cls, NeuralSettings)

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        """Return the untrained model for `recommend`, made from the training `data` and `self.settings`."""
        raise NotImplementedError

    def writer(self, data: TrainingData, context: Context) -> "Writer":
        """Return the untrained model for `respond`, made from the training `data` and `self.settings`."""
        raise NotImplementedError

    @classmethod
    def unread_settings(cls, settings: N, task: TaskName) -> Sequence[str]:
        return ["decoding"] if task == "recommend" else []

    def check(self, data: TrainingData, task: TaskName) -> None:
        if task not in _METHODS:
            raise InputError(f"a NeuralSystem does only {' and '.join(_METHODS)}.")
        if getattr(type(self), _METHODS[task]) is getattr(NeuralSystem, _METHODS[task]):
            raise InputError(f"it needs the method {_METHODS[task]} for {task}.")
        super().check(data, task)

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        name = re.sub(r"\W+", "-", f"{type(self).__name__}-{context.task}".lower())
        models = list(self.backbones(context.task).values())
        settings = self.settings.model_dump(mode="json", exclude={"decoding"})
        # Two modules of one package share a fingerprint, and may each have a class of this name.
        modules = [kind.__module__ for kind in type(self).__mro__ if not kind.__module__.startswith("crsbench")]
        inputs = {"settings": settings, "revisions": dict(self.revisions(context)), "modules": modules}
        return [trained_stage(name, self.version, data, context, models, **inputs)]

    def build(self, data: TrainingData, context: Context) -> Predictor:
        stage, schedule = self.stages(data, context)[-1], self.settings.training

        def fit(model: Any, folder: Path) -> None:
            if context.task == "recommend":
                model.fit_items(stage.name, schedule, context, folder)
            else:
                model.fit(stage.name, data, schedule, context, folder)

        make = getattr(self, _METHODS[context.task])
        self.model = trained_model(lambda: make(data, context), fit, stage, context)
        return predictor(self.model, self.settings.decoding, context, depth=self.ranking_depth)
