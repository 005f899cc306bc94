"""The baselines' settings. The defaults are the published ones or, where none are, DCRS's."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ...base import Settings
from ...neural.settings import BERT, DIALOGPT, Decoding, ItemSchedule, Schedule, Vocabulary

Share = Annotated[float, Field(ge=0, lt=1)]


class GraphSettings(Settings):
    width: PositiveInt = 128
    bases: PositiveInt = 8
    relation_edges: NonNegativeInt = 1000
    """Relations with no more edges than this are left out, unless they have over 1% of all."""
    max_entities: PositiveInt = 64
    training: ItemSchedule = ItemSchedule(epochs=10, batch_size=256, lr=3e-3, weight_decay=0)


class WordGraphSettings(GraphSettings):
    max_words: PositiveInt = 128
    training: ItemSchedule = ItemSchedule(epochs=10, batch_size=128, lr=1e-3, weight_decay=0, clip=0.1)


class MutualInformationSettings(WordGraphSettings):
    mutual_information: NonNegativeFloat = 0.025
    """The pre-training loss's weight afterwards."""
    pretraining: Schedule = Schedule(epochs=3, batch_size=128, lr=1e-3, weight_decay=0, clip=0.1)


class CollaborativeSettings(MutualInformationSettings):
    similar_dialogues: PositiveInt = 3


class TreeSettings(WordGraphSettings):
    branches: PositiveInt = 24
    branch_length: PositiveInt = 32
    isolation: NonNegativeFloat = 0.002
    alignment: NonNegativeFloat = 0.008


class VariationalSettings(GraphSettings):
    encoder: str = BERT
    encoder_layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    max_entities: PositiveInt = 10
    """How many of the dialogue's entities are heads."""
    tails: PositiveInt = 100
    graph_tails: PositiveInt = 60
    chosen_tails: PositiveInt = 10
    """How many tails the generator sees."""
    hidden: PositiveInt = 128
    """The hidden width of the edge classifiers."""
    tail_share: Share = 0.1
    reconstruction: NonNegativeFloat = 0.0025
    kl: NonNegativeFloat = 10.0
    pretraining: ItemSchedule = ItemSchedule(epochs=3, batch_size=64, lr=1e-3, weight_decay=0)
    training: ItemSchedule = ItemSchedule(epochs=5, batch_size=64, lr=1e-3, weight_decay=0)


class AutoencoderSettings(Settings):
    hidden: PositiveInt = 1000
    training: ItemSchedule = ItemSchedule(epochs=10, batch_size=256, lr=1e-3, weight_decay=0)


class ConvolutionSettings(Settings):
    context_tokens: PositiveInt = 256
    width: PositiveInt = 300
    filters: PositiveInt = 256
    dropout: Share = 0.5
    training: ItemSchedule = ItemSchedule(epochs=10, batch_size=64, lr=1e-3)


class ClassifierSettings(Settings):
    encoder: str = BERT
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 254
    dropout: Share = 0.1
    head_lr: PositiveFloat = 1e-3
    training: ItemSchedule = ItemSchedule(epochs=5, batch_size=16, lr=1e-5)


class WordSettings(Settings):
    response_tokens: PositiveInt = 50
    least_count: PositiveInt = 2
    """A word that the training turns have less often is unknown."""
    dropout: Share = 0.1
    training: Schedule = Schedule(epochs=20, batch_size=32, lr=1e-3, weight_decay=0, clip=0.1)


class TransformerSettings(WordSettings):
    context_tokens: PositiveInt = 256
    layers: PositiveInt = 2
    heads: PositiveInt = 2
    width: PositiveInt = 300

    @model_validator(mode="after")
    def _divides(self) -> Self:
        if self.width % self.heads:
            raise ValueError("the width must be a multiple of the number of heads")
        return self


class RecurrentSettings(WordSettings):
    turns: PositiveInt = 10
    turn_tokens: PositiveInt = 80
    width: PositiveInt = 256


class TunedSettings(Settings):
    layers: PositiveInt | None = None
    context_tokens: PositiveInt = 200
    response_tokens: PositiveInt = 50
    vocabulary: Vocabulary = "full"
    dropout: Share = 0.1
    training: Schedule = Schedule(epochs=10, batch_size=16, lr=1e-4)


class TextCNNSettings(Settings):
    recommender: ConvolutionSettings = ConvolutionSettings()


class BERTSettings(Settings):
    recommender: ClassifierSettings = ClassifierSettings()


class GPT2Settings(Settings):
    language_model: str = "openai-community/gpt2"
    generator: TunedSettings = TunedSettings()
    decoding: Decoding = Decoding()


class DialoGPTSettings(GPT2Settings):
    language_model: str = DIALOGPT


class BARTSettings(GPT2Settings):
    language_model: str = "facebook/bart-base"


class ReDialSettings(Settings):
    recommender: AutoencoderSettings = AutoencoderSettings()
    generator: RecurrentSettings = RecurrentSettings()
    decoding: Decoding = Decoding()


class KBRDSettings(Settings):
    recommender: GraphSettings = GraphSettings()
    generator: TransformerSettings = TransformerSettings()
    decoding: Decoding = Decoding()


class KGSFSettings(KBRDSettings):
    recommender: MutualInformationSettings = MutualInformationSettings()


class COLASettings(KBRDSettings):
    recommender: CollaborativeSettings = CollaborativeSettings()


class TREASettings(KBRDSettings):
    recommender: TreeSettings = TreeSettings()


class VRICRSettings(KBRDSettings):
    recommender: VariationalSettings = VariationalSettings()
