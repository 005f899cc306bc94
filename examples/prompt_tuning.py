"""A torch responder: a frozen language model, with learned vectors before the dialogue.

bench run --systems examples/prompt_tuning.py:PromptTuning --set training.epochs=1
"""

from collections.abc import Sequence

import torch

from crsbench.datasets import Query, TrainingData
from crsbench.systems import Context
from crsbench.systems.neural import NeuralSettings, NeuralSystem, Schedule, Writer


class Options(NeuralSettings):
    model: str = "distilbert/distilgpt2"
    layers: int | None = None
    training: Schedule = Schedule(epochs=3, batch_size=16, lr=0.03)


class SoftPrompt(Writer):
    def __init__(self, settings: Options, data: TrainingData, context: Context) -> None:
        super().__init__(
            settings.model, data, context, layers=settings.layers, context_tokens=24, vocabulary="training", frozen=True
        )
        self.prompt = torch.nn.Parameter(0.1 * torch.randn(8, self.width))

    def prompt_vectors(self, queries: Sequence[Query]) -> torch.Tensor:
        return self.prompt.expand(len(queries), -1, -1)


class PromptTuning(NeuralSystem[Options]):
    tasks = ("respond",)
    settings_type = Options

    def backbones(self, task: str) -> dict[str, str]:
        return {"generator": self.settings.model}

    def writer(self, data: TrainingData, context: Context) -> SoftPrompt:
        return SoftPrompt(self.settings, data, context)
