"""Knowledge-enriched prompt learning for item recommendation (section 4.3)."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional as F

from ....datasets import Example, Query, TrainingData
from ...base import Context
from ...neural.backbones import require_positions
from ...neural.batching import chunks, pad
from ...neural.graph import GraphEncoder
from ...neural.language_model import LanguageModel, Prompted
from ...neural.pooling import UserVector
from ...neural.recommendation import Recommender
from ...neural.tokens import Ids
from ...neural.training import sample_examples
from .corpus import Search
from .entities import MARKS, marked_entities
from .generator import DemonstrationGenerator, spelled_out
from .settings import DCRSSettings

_MARK_SIZE = 0.1
"""The standard deviation of a mark's first weights, about that of GPT-2's embeddings."""
_EPSILON = 1e-8
"""Layer normalisation's default of 1e-5 is too near the variance of an untrained prompt."""
_QUERIES_AT_ONCE = 1024
"""With only a few hundred, FAISS compares them one by one, which takes nine times as long as a matrix product."""


class Features(NamedTuple):
    text: Ids
    """The context X, then the generated response Ŷ."""
    entities: list[int]
    """E_rec: the dialogue's own, latest first, then the demonstrations'."""
    marks: list[int]
    """Where each entity comes from."""


class DemonstrationRecommender(Recommender[Features]):
    def __init__(
        self,
        settings: DCRSSettings,
        search: Search,
        generator: DemonstrationGenerator | None,
        data: TrainingData,
        context: Context,
    ) -> None:
        super().__init__(data, settings.recommender.readout)
        recommender = settings.recommender
        self._dcrs, self._settings, self._context, self.search = settings, recommender, context, search
        self._generator = [generator] if generator else []  # in a list, to keep it out of this module's weights
        self.lm = LanguageModel(settings.language_model, recommender.layers, context, frozen=True)
        self._response_tokens = settings.generator.response_tokens
        shown = settings.demonstrations * settings.generator.demonstration_tokens if settings.as_text else 0
        prompt_tokens = shown + recommender.max_entities
        require_positions(self.lm.body, 1 + prompt_tokens + recommender.context_tokens + self._response_tokens)
        self.entities = GraphEncoder(data.graph, recommender.entity_width)
        self.project = nn.Linear(recommender.entity_width, self.lm.width, bias=False)
        self.marks = nn.Embedding(MARKS, self.lm.width) if recommender.mark_entities else None
        if self.marks:
            nn.init.normal_(self.marks.weight, std=_MARK_SIZE)
        self.readout = UserVector(self.lm.width, recommender.readout)

    def features(self, queries: Sequence[Query]) -> list[Features]:
        parts = self._context.progress.track(chunks(queries, _QUERIES_AT_ONCE), "dcrs-recommender: inputs")
        return [row for part in parts for row in self.features_with(part, self.search(part))]

    def features_with(self, queries: Sequence[Query], retrieved: Sequence[Sequence[Example]]) -> list[Features]:
        rows = []
        for query, shown, response in zip(queries, retrieved, self._responses(queries, retrieved), strict=True):
            as_text = shown if self._dcrs.as_text else ()
            before = spelled_out(as_text, self.lm, self._dcrs.generator.demonstration_tokens)
            x = self.lm.context_ids(query, self._settings.context_tokens)
            y_hat = self.lm.response_ids(response)[: self._response_tokens]
            marks = self._entities(query, shown if self._dcrs.borrows_entities else ())
            rows.append(Features(before + x + y_hat, list(marks), list(marks.values())))
        return rows

    def _entities(self, query: Query, shown: Sequence[Example]) -> dict[int, int]:
        settings = self._settings
        marks = marked_entities(query, shown, contexts=settings.context_entities)
        return dict(islice(marks.items(), settings.max_entities if settings.entity_prompts else 0))

    def length(self, features: Features) -> int:
        return len(features.text) + len(features.entities)

    def prompt_entities(self, features: Features) -> list[int]:
        return features.entities

    def user(self, features: Sequence[Features], entities: Tensor, mask: Tensor) -> Tensor:
        """u_rec [B, d], from I_rec = [P_rec, X, Ŷ]. The entity prompts P_rec are `entities` [B, n, d]."""
        if self.marks:
            entities = entities + self.marks(pad([row.marks for row in features], entities.device)[0])
        if self._settings.prompt_size:
            entities = F.layer_norm(entities, [self.lm.width], eps=_EPSILON) * self._settings.prompt_size
        i_rec = Prompted(*self.lm.sequence((entities, mask), self.lm.embed([row.text for row in features])))
        u_rec: Tensor = self.readout(self.lm(i_rec), i_rec.mask)
        return u_rec

    def align(self, folder: Path) -> None:
        """Semantic alignment (Eq. 7 and 8): predict the entities that the context mentions."""
        settings = self._settings
        chosen = sample_examples(self._data.train, "recommend", settings.alignment, self._context)
        queries = [example.query for example in chosen if example.query.entities]
        wanted = [query.entities[: settings.max_entities] for query in queries]
        rows = list(zip(self.features(queries), wanted, strict=True))
        self.fit_entities("dcrs-alignment", rows, settings.candidates, settings.alignment, self._context, folder)

    def _responses(self, queries: Sequence[Query], retrieved: Sequence[Sequence[Example]]) -> list[str]:
        """Ŷ: the generator's response to each query, never the reference. It is empty when the seeker speaks next."""
        responses = [""] * len(queries)
        if not self._generator:
            return responses
        (generator,) = self._generator
        places = [place for place, query in enumerate(queries) if query.speaker == "recommender"]
        asked = [queries[place] for place in places]
        if self._dcrs.index_of("respond") == self._dcrs.index_of("recommend"):
            rows = generator.features_with(asked, [retrieved[place] for place in places])
        else:
            rows = generator.features(asked)
        for place, text in zip(places, generator.write(rows, self._dcrs.decoding, self._context), strict=True):
            responses[place] = text
        return responses
