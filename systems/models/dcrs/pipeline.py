"""Trains or restores DCRS's parts in order, and predicts with them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ....datasets import Query, TrainingData
from ....datasets.examples import TurnTask
from ...base import DEFAULT_DEPTH, Context, Prediction, Response
from ...neural.checkpoints import restore
from ...neural.torch_system import trained_model
from .corpus import Search, corpus, no_search, random_search
from .generator import DemonstrationGenerator
from .lexical import bm25_search
from .recommender import DemonstrationRecommender
from .retriever import Retriever
from .search import DemonstrationSearch
from .settings import DCRSSettings
from .stages import Stages
from .titles import MentionedTitles


class Pipeline:
    def __init__(
        self, settings: DCRSSettings, data: TrainingData, context: Context, depth: int = DEFAULT_DEPTH
    ) -> None:
        self._settings, self._data, self.context, self._depth = settings, data, context, depth
        self._stages = Stages(settings, data, context)
        indexes = settings.indexes(context.task)
        self.retriever = self._retriever() if indexes and settings.retrieval == "learned" else None
        self._searches = {index: self._search(index) for index in indexes}
        self.search = self._search_for("recommend" if context.task == "recommend" else "respond")
        self.generator = self._generator() if settings.writes(context.task) else None
        self.recommender = self._recommender() if context.task == "recommend" else None

    def __call__(self, queries: Sequence[Query]) -> list[Prediction]:
        timed = self.context.stopwatch
        with timed("retrieval"):
            retrieved = self.search(queries)
        details = [{"demonstrations": [example.query.id for example in shown]} for shown in retrieved]
        if self.recommender:
            with timed("prompts"):
                rows = self.recommender.features_with(queries, retrieved)
            rankings = self.recommender.rank(rows, self.context, self._depth)
            return [replace(ranking, details=extra) for ranking, extra in zip(rankings, details, strict=True)]
        assert self.generator
        with timed("prompts"):
            features = self.generator.features_with(queries, retrieved)
        texts = self.generator.write(features, self._settings.decoding, self.context)
        return [Response(text, extra) for text, extra in zip(texts, details, strict=True)]

    def _retriever(self) -> Retriever:
        settings, context = self._settings.retriever, self.context
        return trained_model(
            lambda: Retriever(settings, self._data, context), Retriever.fit, self._stages.retriever(), context
        )

    def _search(self, index: TurnTask | None) -> Search:
        settings, k, context = self._settings.retriever, self._settings.demonstrations, self.context
        turns = corpus(self._data, index, settings.corpus_size, context)
        if self.retriever:
            return DemonstrationSearch(self.retriever, turns, k, self._stages.index(index), context)
        if self._settings.retrieval == "bm25":
            return bm25_search(turns, k, settings, MentionedTitles(self._data.catalogue))
        return random_search(turns, k, context)

    def _search_for(self, part: TurnTask) -> Search:
        """The search that the model for `part` gets its demonstrations from."""
        return self._searches.get(self._settings.index_of(part), no_search)

    def _generator(self) -> DemonstrationGenerator:
        settings, data, context, stage = self._settings, self._data, self.context, self._stages.generator()

        def fit(model: DemonstrationGenerator, folder: Path) -> None:
            if settings.pretrains_mapping:
                mapping = context.cache.get(self._stages.mapping(), partial(model.pretrain_mapping, data, context))
                restore(model.w_align, mapping)
            model.fit(stage.name, data, settings.generator.training, context, folder)

        make = partial(DemonstrationGenerator, settings, self._search_for("respond"), data, context)
        return trained_model(make, fit, stage, context, seed_name="generator")

    def _recommender(self) -> DemonstrationRecommender:
        settings, context, stage = self._settings.recommender, self.context, self._stages.recommender()

        def fit(model: DemonstrationRecommender, folder: Path) -> None:
            if settings.alignment.epochs:
                restore(model, context.cache.get(self._stages.alignment(), model.align))
            model.fit_items(stage.name, settings.training, context, folder)

        make = partial(DemonstrationRecommender, self._settings, self.search, self.generator, self._data, context)
        return trained_model(make, fit, stage, context, seed_name="recommender")
