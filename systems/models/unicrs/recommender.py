"""UniCRS's recommender, which is also the model that pre-trains the fusion."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor, nn

from ....datasets import Query, TrainingData, examples
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.encoder import FrozenStates
from ...neural.language_model import LanguageModel, Prompted
from ...neural.pooling import UserVector
from ...neural.recommendation import Recommender
from ...neural.training import sample_rows
from .fusion import DeepPrompt, EntityEncoder, Features, Fusion
from .settings import UniCRSSettings


class FusionRecommender(Recommender[Features]):
    def __init__(
        self,
        settings: UniCRSSettings,
        words: FrozenStates,
        data: TrainingData,
        context: Context,
        prefix_length: int,
    ) -> None:
        super().__init__(data, settings.recommender.readout)
        own = settings.recommender
        self._settings, self._context, self.words = settings, context, words
        self.lm = LanguageModel(settings.language_model, own.layers, context, frozen=True)
        require_positions(self.lm.body, 1 + own.context_tokens)
        self.entities = EntityEncoder(data.graph, settings.fusion.entity_width)
        self.project = nn.Linear(settings.fusion.entity_width, self.lm.width, bias=False)
        self.fusion = Fusion(words.encoder.width, self.lm.width)
        self.prompt = DeepPrompt(self.lm.width, self.lm.layers, prefix_length)
        self.readout = UserVector(self.lm.width, own.readout)
        if rate := settings.fusion.prompt_lr:
            self.rates = {"fusion": rate, "prompt": rate}

    def features(self, queries: Sequence[Query]) -> list[Features]:
        return [
            Features(
                self.lm.context_ids(query, self._settings.recommender.context_tokens),
                self.words.encoder.ids(query.turns),
                query.entities[: self._settings.fusion.max_entities],
            )
            for query in queries
        ]

    def length(self, features: Features) -> int:
        return len(features.context)

    def prompt_entities(self, features: Features) -> list[int]:
        return features.entities

    def precompute(self, features: Sequence[Features]) -> None:
        self.words.precompute([row.words for row in features], "unicrs: encoder")

    def user(self, features: Sequence[Features], entities: Tensor, mask: Tensor) -> Tensor:
        with self._context.stopwatch("prompts"):
            prompts = self.fusion.entity_prompts(*self.words([row.words for row in features]), entities)
            prefix = self.prompt(prompts, mask)
        batch = Prompted(*self.lm.sequence(self.lm.embed([row.context for row in features])), *prefix)
        user: Tensor = self.readout(self.lm(batch), batch.mask)
        return user

    def pretrain(self, folder: Path) -> None:
        """Predict a turn's entities from the context and that turn. The answer is in the input, by design."""
        fusion = self._settings.fusion
        chosen = sample_rows(
            [e for e in examples(self._data.train) if e.answer.entities], fusion.training, self._context
        )
        answered = [query._replace(turns=(*query.turns, answer)) for query, answer in chosen]
        wanted = [list(dict.fromkeys(example.answer.entities)) for example in chosen]
        rows = list(zip(self.features(answered), wanted, strict=True))
        self.fit_entities("unicrs-pretraining", rows, fusion.candidates, fusion.training, self._context, folder)
