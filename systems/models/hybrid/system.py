"""`hybrid` as the harness sees it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....core.libraries import require_library
from ....core.stages import Stage
from ....datasets import InputError, Query, TrainingData, examples
from ....datasets.model import TaskName
from ...base import Context, Ranking, System
from ...hardware import Hardware
from ...neural.hub import revision
from ...neural.torch_system import trained_model
from ...neural.validation import training_notes
from .settings import LARGE_CATALOGUE, PRESETS, HybridSettings


class Hybrid(System[HybridSettings]):
    """An ensemble that always trains on the CPU in fp32: much of its work is sparse, and a GPU would gain little."""

    tasks = ("recommend",)
    settings_type = HybridSettings
    presets = PRESETS

    def check(self, data: TrainingData, task: TaskName) -> None:
        require_library("torch", "it")
        if not examples(data.train, "recommend"):
            raise InputError("it needs training dialogues with recommend examples. Add them to the train file.")

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        encoder, before = self.settings.encoder, []
        inputs: dict[str, object] = {"data": data.fingerprint}
        is_large = len(data.catalogue) > LARGE_CATALOGUE
        if is_large:
            inputs["sample_size"] = LARGE_CATALOGUE
        if encoder:
            precision = {"precision": Hardware("cpu", memory=context.cache).precision} if is_large else {}
            before.append(Stage("item-meanings", 1, {**inputs, "encoder": revision(encoder), **precision}))
        inputs |= {"seed": context.seed, "settings": self.settings.model_dump()}
        return [*before, Stage("hybrid", 2, inputs | {"before": [stage.key for stage in before]})]

    def backbones(self, task: TaskName) -> dict[str, str]:
        return {"item encoder": self.settings.encoder} if self.settings.encoder else {}

    def fit(self, data: TrainingData, context: Context) -> None:
        from ...neural.runtime import prepare
        from . import meanings
        from .ensemble import Ensemble

        prepare()
        context = replace(context, hardware=Hardware("cpu", "fp32"))
        *before, stage = self.stages(data, context)
        vectors = None
        if encoder := self.settings.encoder:
            precision = before[0].inputs.get("precision", "fp32")
            write = partial(meanings.write, encoder, data.catalogue, precision=precision)
            vectors = meanings.read(context.cache.get(before[0], write))
        make = partial(Ensemble, self.settings, data, vectors)
        self.model = trained_model(make, lambda model, folder: model.fit(context, folder), stage, context)
        for note in training_notes([stage], context):
            self.note(note, context)

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        return self.model.rank(queries)
