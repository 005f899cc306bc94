"""Settings that neural systems share."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ..base import Settings

DIALOGPT = "microsoft/DialoGPT-small"
BERT = "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
DISTILGPT2 = "distilbert/distilgpt2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

FEW = {"epochs": 1, "batch_size": 8, "max_examples": 32, "lr": 1e-3}
"""The schedule of the `smoke` preset."""


class Schedule(Settings):
    """How a model is trained: by AdamW, with linear warm-up and decay.

    Attributes:
        epochs: The passes over the training examples.
        batch_size: The examples in one step.
        lr: The peak learning rate.
        max_examples: `Ranker` and `Writer` train on a seeded sample of this many, and validate on at most as many.
        warmup: The share of all steps in which the rate rises.
        weight_decay: AdamW's.
        clip: The largest norm of the gradient.
    """

    epochs: NonNegativeInt
    batch_size: PositiveInt
    lr: PositiveFloat
    max_examples: PositiveInt | None = None
    warmup: float = Field(default=0.1, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.01
    clip: PositiveFloat = 1.0


class TooLarge(MemoryError):
    """A schedule's batches do not fit on the device."""

    def __init__(self, stage: str, schedule: Schedule) -> None:
        super().__init__(f"{stage} ran out of memory.")
        self.schedule = schedule


class ItemSchedule(Schedule):
    smoothing: float = Field(default=0.0, ge=0, lt=1)
    """Label smoothing, towards how often each item is a training target. On little data it curbs memorising."""


class Readout(Settings):
    """How a frozen language model's states become the items' scores.

    The released code of DCRS and UniCRS takes the last state as it is. That state is nearly the same for every
    dialogue, and the published schedules then do not get past popularity on a small dataset.
    """

    pooling: Literal["last", "attention"] = "attention"
    batch_norm: bool = True
    """A few of GPT-2's dimensions dwarf the rest. Normalising them brings out what is particular to a dialogue."""
    dropout: float = Field(default=0.3, ge=0, lt=1)
    item_bias: bool = True
    """Add a bias for each item, as the baselines do."""


class Decoding(Settings):
    temperature: NonNegativeFloat = 0.0
    """0 is greedy. Above it, tokens are sampled, from a stream that depends on the seed and the query alone."""
    top_k: PositiveInt = 10

    def describe(self) -> dict[str, str]:
        return {"decoding": f"top-{self.top_k} sampling at {self.temperature:g}"} if self.temperature else {}


class NeuralSettings(Settings):
    """The settings of a `NeuralSystem`. Subclass it to add your own.

    Attributes:
        training: The schedule.
        decoding: For a writer: its `temperature`, where 0 is greedy, and its `top_k`.
    """

    training: Schedule = Schedule(epochs=5, batch_size=32, lr=1e-3)
    decoding: Decoding = Decoding()


Vocabulary = Literal["full", "training"]
"""The tokens that a generator can write: all of its backbone's, or those of the training dialogues."""

Candidates = Literal["all", "mentioned"]
"""The softmax of entity prediction: over the whole graph, or over items and entities mentioned in training."""
