"""`hybrid` as the harness sees it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ....core.libraries import require_library
from ....core.stages import Stage
from ....datasets import MASK, InputError, Query, TrainingData, examples
from ....datasets.examples import TurnTask
from ....datasets.model import TaskName
from ...base import DEFAULT_DEPTH, Context, Prediction, System
from ...hardware import Hardware
from ...neural.hub import revision
from ...neural.torch_system import Predictor, trained_model
from ...neural.validation import training_notes
from .settings import CHOOSING, LARGE_CATALOGUE, PRESETS, HybridSettings


class Hybrid(System[HybridSettings]):
    """It always computes on the CPU in fp32: much of its work is sparse, and a GPU would gain little."""

    tasks = ("recommend", "respond")
    settings_type = HybridSettings
    presets = PRESETS
    writes_masks = True

    @classmethod
    def unread_settings(cls, settings: HybridSettings, task: TaskName) -> Sequence[str]:
        if task == "recommend":
            return ["responder"]
        return [name for name in HybridSettings.model_fields if name not in ("encoder", "responder")]

    def check(self, data: TrainingData, task: TaskName) -> None:
        require_library("torch", "it")
        needed: TurnTask = "respond" if task == "respond" else "recommend"
        if not examples(data.train, needed):
            raise InputError(f"it needs training dialogues with {needed} examples. Add them to the train file.")

    def stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        if context.task == "respond":
            return self._responder_stages(data, context)
        return self._recommender_stages(data, context)

    def backbones(self, task: TaskName) -> dict[str, str]:
        role = "word encoder" if task == "respond" else "item encoder"
        return {role: self.settings.encoder} if self.settings.encoder else {}

    def fit(self, data: TrainingData, context: Context) -> None:
        from ...neural.runtime import prepare

        prepare()
        context = replace(context, hardware=Hardware("cpu", "fp32"))
        fit = self._fit_responder if context.task == "respond" else self._fit_recommender
        self._predictor = fit(data, context)

    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        return self._predictor(queries)

    def _recommender_stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        encoder, before = self.settings.encoder, []
        inputs: dict[str, object] = {"data": data.fingerprint}
        is_large = len(data.catalogue) > LARGE_CATALOGUE
        if is_large:
            inputs["sample_size"] = LARGE_CATALOGUE
        if encoder:
            precision = {"precision": Hardware("cpu", memory=context.cache).precision} if is_large else {}
            before.append(Stage("item-meanings", 1, {**inputs, "encoder": revision(encoder), **precision}))
        before.append(Stage("hybrid-words", 1, {"data": data.fingerprint, "turns": self.settings.turns}))
        inputs |= {"seed": context.seed, "settings": self.settings.model_dump(exclude={"responder"})}
        return [*before, Stage("hybrid", 2, inputs | {"before": [stage.key for stage in before]})]

    def _fit_recommender(self, data: TrainingData, context: Context) -> Predictor:
        from . import meanings, training_words
        from .ensemble import Ensemble

        *before, counted, stage = self.stages(data, context)
        vectors = None
        if encoder := self.settings.encoder:
            precision = before[0].inputs.get("precision", "fp32")
            write = partial(meanings.write, encoder, data.catalogue, precision=precision)
            vectors = meanings.read(context.cache.get(before[0], write))
        words = training_words.read(context.cache.get(counted, partial(training_words.write, self.settings, data)))
        make = partial(Ensemble, self.settings, data, words, vectors)
        model = trained_model(make, lambda model, folder: model.fit(context, folder), stage, context)
        for note in training_notes([stage], context):
            self.note(note, context)
        return partial(model.rank, depth=self.ranking_depth or DEFAULT_DEPTH)

    def _responder_stages(self, data: TrainingData, context: Context) -> Sequence[Stage]:
        encoder, settings = self.settings.encoder, self.settings.responder.model_dump(exclude=CHOOSING)
        inputs: dict[str, object] = {"data": data.fingerprint}
        before = [Stage("word-meanings", 1, {**inputs, "encoder": revision(encoder)})] if encoder else []
        inputs |= {"seed": context.seed, "settings": settings, "before": [stage.key for stage in before]}
        return [*before, Stage("hybrid-responder", 2, inputs)]

    def _fit_responder(self, data: TrainingData, context: Context) -> Predictor:
        from .responder import retrieval, word_meanings

        settings, encoder = self.settings.responder, self.settings.encoder
        *before, stage = self.stages(data, context)
        embedded = context.cache.get(before[0], partial(word_meanings.write, encoder, data)) if encoder else None
        meanings = word_meanings.WordMeanings(embedded)
        folder = context.cache.get(stage, partial(retrieval.write, settings, data, meanings, context))
        responder = retrieval.Responder(settings, meanings, folder)
        if not responder.lendable.any():
            self.note(f"Every training reply is particular to its dialogue, so each response is only {MASK}.", context)
        return responder.respond
