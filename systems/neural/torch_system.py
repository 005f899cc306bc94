"""What all trained systems share: their checks, stage keys and cached training. torch is imported only to train."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ...core.stages import Stage
from ...datasets import InputError, Query, TrainingData, examples
from ...datasets.model import TaskName
from ..base import DEFAULT_DEPTH, Context, Prediction, Response, S, Settings, System
from .hub import revision
from .settings import Decoding, TooLarge
from .validation import training_notes

if TYPE_CHECKING:
    from torch import nn

M = TypeVar("M", bound="nn.Module")

Predictor = Callable[[Sequence[Query]], Sequence[Prediction]]


class TorchSystem(System[S]):
    needs_graph: ClassVar[bool] = True
    writes_masks = True

    @property
    def uses_hardware(self) -> bool:
        return True

    def check(self, data: TrainingData, task: TaskName) -> None:
        if self.needs_graph and not data.graph.edges:
            raise InputError("it needs a knowledge graph. Add a graph file, or attributes to the items file.")
        if not examples(data.train, "respond" if task == "respond" else "recommend"):
            raise InputError(f"it needs training dialogues with {task} examples. Add them to the train file.")

    @abstractmethod
    def build(self, data: TrainingData, context: Context) -> Predictor:
        """Train or restore the model for `context.task`."""

    def fit(self, data: TrainingData, context: Context) -> None:
        from .runtime import prepare

        prepare()
        try:
            self.predictor = self.build(data, context)
        except TooLarge as error:
            paths = _paths(self.settings, error.schedule)
            if not paths:
                raise
            smaller = max(error.schedule.batch_size // 2, 1)
            raise MemoryError(f"{error} Lower its batch size: --set {paths[0]}batch_size={smaller}") from error
        for note in training_notes(self.stages(data, context), context):
            self.note(note, context)

    def predict(self, queries: Sequence[Query]) -> Sequence[Prediction]:
        return self.predictor(queries)


def _paths(settings: Settings, wanted: Settings) -> list[str]:
    """Where in `settings` the very object `wanted` is."""
    parts = [(name, part) for name, part in settings if isinstance(part, Settings)]
    return [""] if settings is wanted else [f"{name}.{rest}" for name, part in parts for rest in _paths(part, wanted)]


def trained_stage(
    name: str, version: int, data: TrainingData, context: Context, models: Sequence[str], **inputs: Any
) -> Stage:
    """A stage keyed on `inputs` and on what every trained model depends on."""
    common: Mapping[str, Any] = {
        "data": data.fingerprint,
        "seed": context.seed,
        "precision": context.hardware.precision,
        "models": [[model, revision(model)] for model in models],
    }
    return Stage(name, version, {**common, **inputs})


def trained_model(
    make: Callable[[], M], fit: Callable[[M, Path], None], stage: Stage, context: Context, seed_name: str = ""
) -> M:
    """The model that `make` gives, with the stage's weights. `fit` trains them if they are not cached.

    Its first weights are drawn from a seed for `seed_name`, or else for the stage's name.
    """
    from .checkpoints import restore
    from .runtime import reseed

    reseed(context, seed_name or stage.name)
    model = make().to(context.hardware.device)
    restore(model, context.cache.get(stage, lambda folder: fit(model, folder)))
    return model.eval()


def predictor(
    model: Any, decoding: Decoding | None, context: Context, *, depth: int | None = None, timed_as: str = "inputs"
) -> Predictor:
    """Predicts with a trained `Ranker` or, for `respond`, a writer. Profiles call making the features `timed_as`."""

    def predict(queries: Sequence[Query]) -> Sequence[Prediction]:
        with context.stopwatch(timed_as):
            features = model.features(queries)
        if context.task == "respond":
            return [Response(text) for text in model.write(features, decoding, context)]
        return list(model.rank(features, context, depth or DEFAULT_DEPTH))

    return predict
