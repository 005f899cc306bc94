"""DCRS's settings. The defaults are the paper's."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ...base import Settings
from ...neural.settings import (
    BERT,
    DIALOGPT,
    DISTILGPT2,
    FEW,
    MINILM,
    ROBERTA,
    Candidates,
    Decoding,
    ItemSchedule,
    Readout,
    Schedule,
    Vocabulary,
)


class RetrieverSettings(Settings):
    encoder: str = BERT
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    max_entities: PositiveInt = 32
    entity_width: PositiveInt = 128
    entity_weight: NonNegativeFloat = 1.0
    """γ in Eq. 5."""
    context_weight: NonNegativeFloat = 0.1
    """Delta in Eq. 5."""
    temperature: PositiveFloat = 0.05
    corpus_size: PositiveInt | None = None
    """Search a seeded sample of the training turns, not all of them."""
    training: Schedule = Schedule(epochs=5, batch_size=16, lr=1e-5)


class GeneratorSettings(Settings):
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    response_tokens: PositiveInt = 50
    vocabulary: Vocabulary = "full"
    dropout: float = Field(default=0.1, ge=0, lt=1)
    prompt_encoder: str = ROBERTA
    prompt_encoder_layers: PositiveInt | None = None
    prompt_tokens: PositiveInt = 50
    """T."""
    demonstration_tokens: PositiveInt = 200
    prompts: bool = True
    """Whether the demonstrations become contextualised prompts. Without, the generator does not see them."""
    semantic_mapping: bool = True
    detach_embeddings: bool = False
    """Send no gradient to E through the semantic mapping."""
    training: Schedule = Schedule(epochs=10, batch_size=16, lr=1e-4)


class RecommenderSettings(Settings):
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    max_entities: PositiveInt = 32
    entity_width: PositiveInt = 128
    entity_prompts: bool = True
    demonstration_entities: bool = True
    """Whether the demonstrations' entities join the dialogue's own in the prompts."""
    use_response: bool = True
    """Read the generator's response after the context."""
    readout: Readout = Readout()
    candidates: Candidates = "all"
    alignment: Schedule = Schedule(epochs=5, batch_size=64, lr=5e-4)
    training: ItemSchedule = ItemSchedule(epochs=5, batch_size=64, lr=1e-4)


class DCRSSettings(Settings):
    language_model: str = DIALOGPT
    demonstrations: PositiveInt = 3
    """K."""
    retrieval: Literal["learned", "bm25", "random"] = "learned"
    as_text: bool = False
    """Put the demonstrations before the context as plain text, in place of the prompts made from them."""
    retriever: RetrieverSettings = RetrieverSettings()
    generator: GeneratorSettings = GeneratorSettings()
    recommender: RecommenderSettings = RecommenderSettings()
    decoding: Decoding = Decoding()

    @property
    def generator_prompts(self) -> bool:
        return self.generator.prompts and not self.as_text

    @property
    def borrows_entities(self) -> bool:
        return self.recommender.entity_prompts and self.recommender.demonstration_entities and not self.as_text

    def writes(self, task: str) -> bool:
        return task == "respond" or self.recommender.use_response

    def retrieves(self, task: str) -> bool:
        """Whether any part that the task needs looks at demonstrations."""
        for_recommender = task == "recommend" and self.borrows_entities
        return self.as_text or for_recommender or (self.writes(task) and self.generator.prompts)


PRESETS: dict[str, dict[str, Any]] = {
    "paper/inspired": {"recommender.alignment.lr": 6e-4},
    "small": {
        "language_model": DISTILGPT2,
        "retriever": {
            "encoder": MINILM,
            "context_tokens": 32,
            "training": {"epochs": 1, "batch_size": 32, "lr": 5e-5, "max_examples": 1024},
        },
        "generator": {
            "context_tokens": 24,
            "vocabulary": "training",
            "dropout": 0.0,
            "prompt_encoder": MINILM,
            "prompt_tokens": 4,
            "demonstration_tokens": 32,
            "detach_embeddings": True,
            "training": {"epochs": 1, "lr": 3e-4, "max_examples": 4000},
        },
        "recommender": {
            "layers": 2,
            "context_tokens": 24,
            "max_entities": 16,
            "use_response": False,
            "readout": {"pooling": "attention", "batch_norm": True, "dropout": 0.3, "item_bias": True},
            "candidates": "mentioned",
            "alignment": {"epochs": 1, "batch_size": 32, "lr": 3e-3},
            "training": {"epochs": 3, "batch_size": 32, "lr": 1.5e-3, "smoothing": 0.5},
        },
    },
    "small/inspired": {"recommender.training": {"lr": 3e-3, "smoothing": 0.7}},
    "small/redial": {
        "recommender": {
            "context_tokens": 32,
            "readout.dropout": 0.2,
            "alignment": {"batch_size": 128, "max_examples": 12800},
            "training": {"epochs": 2, "batch_size": 128, "lr": 3e-3, "smoothing": 0.1},
        },
    },
    "small/demo-movies": {
        "retriever": {"layers": 3, "context_tokens": 24, "training.max_examples": 256},
        "generator": {"layers": 2, "context_tokens": 20, "prompt_tokens": 4, "demonstration_tokens": 24},
        "generator.training.lr": 7e-4,
        "recommender": {"context_tokens": 20, "max_entities": 8},
    },
    "smoke": {
        "language_model": DISTILGPT2,
        "demonstrations": 2,
        "retriever": {
            "encoder": MINILM,
            "layers": 1,
            "context_tokens": 16,
            "corpus_size": 256,
            "training": FEW,
        },
        "generator": {
            "layers": 1,
            "context_tokens": 12,
            "response_tokens": 6,
            "vocabulary": "training",
            "prompt_encoder": MINILM,
            "prompt_encoder_layers": 1,
            "prompt_tokens": 2,
            "demonstration_tokens": 16,
            "training": FEW,
        },
        "recommender": {
            "layers": 1,
            "context_tokens": 12,
            "max_entities": 8,
            "entity_width": 32,
            "readout": {"pooling": "attention", "batch_norm": True},
            "alignment": FEW,
            "training": FEW,
        },
    },
}
