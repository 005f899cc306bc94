"""DCRS's settings. The defaults are the paper's."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from ....datasets.examples import TurnTask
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
    title_tokens: NonNegativeInt = 0
    """Room before the context for the titles that the dialogue has mentioned, latest first. BM25 counts words.

    The end of a dialogue, which is all that a short context has, holds under a third of its titles.
    """
    pooling: Literal["cls", "mean"] = "cls"
    """Whether h_c is the encoder's first state, or the mean of all, which is how MiniLM was trained."""
    max_entities: PositiveInt = 32
    entity_width: PositiveInt = 128
    entity_weight: NonNegativeFloat = 1.0
    """The weight of L_ce, γ in Eq. 5."""
    context_weight: NonNegativeFloat = 0.1
    """The weight of L_cc, delta in Eq. 5."""
    temperature: PositiveFloat = 0.05
    index: Literal["all", "task"] = "all"
    """The training turns to search: all, or the recommender's, and for `recommend` only those with an item.

    On ReDial most turns have no item, and with `all` nearly half of those retrieved are the seekers' replies.
    """
    corpus_size: PositiveInt | None = None
    """Search only a seeded sample of those turns."""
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
    """T in the paper: how many prompts a demonstration becomes."""
    prompt_slots: Literal["masks", "response"] = "masks"
    """What the encoder reads at its T prompt positions: mask tokens, or the first words of the response.

    With the backbones of `small`, prompts made from masks are near copies of each other.
    """
    demonstration_tokens: PositiveInt = 200
    prompts: bool = True
    """Whether the demonstrations become contextualised prompts. Without, the generator does not see them."""
    semantic_mapping: bool = True
    detach_embeddings: bool = False
    """Send no gradient to E through the semantic mapping. A step then has less to compute, as without dropout."""
    mapping: Schedule = Schedule(epochs=0, batch_size=64, lr=0.1, weight_decay=0, max_examples=4000)
    """Pre-training of W, in which a demonstration's j-th prompt learns to become the j-th word of its response.

    The generator can then read a demonstration from its first step: given the gold turn as one, its loss falls.
    """
    training: Schedule = Schedule(epochs=10, batch_size=16, lr=1e-4)


class RecommenderSettings(Settings):
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    max_entities: PositiveInt = 32
    entity_width: PositiveInt = 128
    entity_prompts: bool = True
    demonstration_entities: bool = True
    """Whether the demonstrations' entities join the dialogue's own in the prompts."""
    context_entities: bool = True
    """Whether those include the entities of the demonstrations' contexts, or only those of their responses.

    With the 16 places of `small`, those of the contexts use up `max_entities`.
    """
    mark_entities: bool = False
    """Add to each prompt a learned vector for where its entity comes from. Otherwise own and borrowed ones look alike.

    The vector tells how long ago the dialogue said the entity, or how many demonstrations recommend it.
    """
    prompt_size: NonNegativeFloat = 0.0
    """Scale each entity prompt to this standard deviation, or leave it as it is with 0."""
    use_response: bool = True
    """Read the generator's response after the context. Writing one for every training turn takes most of the time."""
    readout: Readout = Readout()
    candidates: Candidates = "all"
    alignment: Schedule = Schedule(epochs=5, batch_size=64, lr=5e-4)
    training: ItemSchedule = ItemSchedule(epochs=5, batch_size=64, lr=1e-4)


class DCRSSettings(Settings):
    language_model: str = DIALOGPT
    demonstrations: PositiveInt = 3
    """K in the paper: how many demonstrations a query gets."""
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
    def pretrains_mapping(self) -> bool:
        return self.generator_prompts and self.generator.mapping.epochs > 0

    @property
    def borrows_entities(self) -> bool:
        return self.recommender.entity_prompts and self.recommender.demonstration_entities and not self.as_text

    def writes(self, task: str) -> bool:
        return task == "respond" or self.recommender.use_response

    def shows_demonstrations(self, part: TurnTask) -> bool:
        """Whether the model for `part`, the recommender or the generator, looks at demonstrations."""
        return self.as_text or (self.borrows_entities if part == "recommend" else self.generator.prompts)

    def index_of(self, part: TurnTask) -> TurnTask | None:
        """The task whose examples are searched for the model for `part`. None stands for all turns."""
        return part if self.retriever.index == "task" else None

    def indexes(self, task: str) -> list[TurnTask | None]:
        """The distinct indexes that a run of `task` searches, the generator's first."""
        parts: list[TurnTask] = ["respond"] if self.writes(task) else []
        if task == "recommend":
            parts.append("recommend")
        return list(dict.fromkeys(self.index_of(part) for part in parts if self.shows_demonstrations(part)))


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"recommender.prompt_size": 2.0},
    "paper/inspired": {"recommender.alignment.lr": 6e-4},
    "small": {
        "language_model": DISTILGPT2,
        "retriever": {
            "encoder": MINILM,
            "layers": 1,
            "context_tokens": 24,
            "title_tokens": 16,
            "pooling": "mean",
            "index": "task",
            "training": {"epochs": 1, "batch_size": 64, "lr": 1e-3, "max_examples": 8192},
        },
        "generator": {
            "context_tokens": 24,
            "vocabulary": "training",
            "dropout": 0.0,
            "prompt_encoder": MINILM,
            "prompt_encoder_layers": 2,
            "prompt_tokens": 8,
            "prompt_slots": "response",
            "demonstration_tokens": 32,
            "detach_embeddings": True,
            "mapping": {"epochs": 2, "max_examples": 2000},
            "training": {"epochs": 1, "lr": 3e-4, "max_examples": 4000},
        },
        "recommender": {
            "layers": 2,
            "context_tokens": 24,
            "max_entities": 16,
            "context_entities": False,
            "mark_entities": True,
            "use_response": False,
            "candidates": "mentioned",
            "alignment": {"epochs": 1, "batch_size": 32, "lr": 3e-3},
            "training": {"epochs": 3, "batch_size": 32, "lr": 1.5e-3, "smoothing": 0.5},
        },
    },
    "small/inspired": {"recommender.training": {"lr": 3e-3, "smoothing": 0.7}},
    "small/redial": {
        "recommender": {
            "layers": 1,
            "context_tokens": 16,
            "readout.dropout": 0.2,
            "alignment": {"batch_size": 128, "max_examples": 12800},
            "training": {"epochs": 2, "batch_size": 128, "lr": 4e-3, "smoothing": 0.1},
        },
    },
    "small/demo-movies": {
        "retriever": {"context_tokens": 24, "training.max_examples": 256},
        "generator": {"layers": 2, "context_tokens": 20, "prompt_tokens": 4, "demonstration_tokens": 24},
        "generator.training.lr": 7e-4,
        "recommender": {"layers": 1, "context_tokens": 20, "max_entities": 8},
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
            "alignment": FEW,
            "training": FEW,
        },
    },
}
