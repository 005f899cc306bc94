"""UniCRS's recommender, which is also the model that pre-trains the fusion."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor

from ....datasets import TrainingData, examples
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.encoder import FrozenStates
from ...neural.language_model import LanguageModel, Prompted
from ...neural.pooling import UserVector
from ...neural.recommendation import Recommender
from ...neural.training import sample_rows
from .fusion import Features, WithFusedPrompts
from .settings import UniCRSSettings


class FusionRecommender(WithFusedPrompts, Recommender[Features]):
    def __init__(
        self, settings: UniCRSSettings, words: FrozenStates, data: TrainingData, context: Context, prefix_length: int
    ) -> None:
        super().__init__(data, settings.recommender.readout)
        recommender = settings.recommender
        self._settings, self._context = settings, context
        self.lm = LanguageModel(settings.language_model, recommender.layers, context, frozen=True)
        require_positions(self.lm.body, 1 + recommender.context_tokens)
        self._add_prompt_layers(settings.fusion, words, data.graph, recommender.context_tokens, prefix_length)
        self.readout = UserVector(self.lm.width, recommender.readout)
        if rate := settings.fusion.prompt_lr:
            self.rates = {"fusion": rate, "prompt": rate}

    def prompt_entities(self, features: Features) -> list[int]:
        return features.entities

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
