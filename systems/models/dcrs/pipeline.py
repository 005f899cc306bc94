"""Trains or restores DCRS's parts in order, and predicts with them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....datasets import Query, TrainingData
from ...base import Context, Prediction, Response
from ...neural.checkpoints import restore
from ...neural.runtime import reseed
from .corpus import Search, corpus, no_search, random_search
from .generator import DemonstrationGenerator
from .lexical import bm25_search
from .recommender import DemonstrationRecommender
from .retriever import Retriever
from .search import DemonstrationSearch
from .settings import DCRSSettings
from .stages import Stages


class Pipeline:
    def __init__(self, settings: DCRSSettings, data: TrainingData, context: Context) -> None:
        self._settings, self._data, self.context = settings, data, context
        self._stages = Stages(settings, data, context)
        self.search = self._search() if settings.retrieves(context.task) else no_search
        self.generator = self._generator() if settings.writes(context.task) else None
        self.recommender = self._recommender() if context.task == "recommend" else None

    def __call__(self, queries: Sequence[Query]) -> list[Prediction]:
        timed = self.context.stopwatch
        with timed("retrieval"):
            found = self.search(queries)
        details = [{"demonstrations": [example.query.id for example in shown]} for shown in found]
        if self.recommender:
            with timed("prompts"):
                rows = self.recommender.features_with(queries, found)
            rankings = self.recommender.rank(rows, self.context)
            return [replace(ranking, details=extra) for ranking, extra in zip(rankings, details, strict=True)]
        assert self.generator
        with timed("prompts"):
            features = self.generator.features_with(queries, found)
        texts = self.generator.write(features, self._settings.decoding, self.context)
        return [Response(text, extra) for text, extra in zip(texts, details, strict=True)]

    def _search(self) -> Search:
        own, k, context = self._settings.retriever, self._settings.demonstrations, self.context
        if self._settings.retrieval == "random":
            return random_search(corpus(self._data, own.corpus_size, context), k, context)
        if self._settings.retrieval == "bm25":
            return bm25_search(corpus(self._data, own.corpus_size, context), k, own.context_tokens)
        reseed(context, "retriever")
        self.retriever = Retriever(own, self._data, context).to(context.hardware.device)
        folder = context.cache.get(self._stages.retriever(), self.retriever.fit)
        restore(self.retriever, folder)
        return DemonstrationSearch(self.retriever.eval(), folder, k, context)

    def _generator(self) -> DemonstrationGenerator:
        settings, data, context = self._settings, self._data, self.context
        reseed(context, "generator")
        model = DemonstrationGenerator(settings, self.search, data, context).to(context.hardware.device)
        schedule = settings.generator.training
        stage = self._stages.generator()
        restore(model, context.cache.get(stage, lambda at: model.fit(stage.name, data, schedule, context, at)))
        return model.eval()

    def _recommender(self) -> DemonstrationRecommender:
        own, context = self._settings.recommender, self.context
        reseed(context, "recommender")
        model = DemonstrationRecommender(self._settings, self.search, self.generator, self._data, context)
        model.to(context.hardware.device)
        stage = self._stages.recommender()

        def fit(folder: Path) -> None:
            if own.alignment.epochs:
                restore(model, context.cache.get(self._stages.alignment(), model.align))
            model.fit_items(stage.name, own.training, context, folder)

        restore(model, context.cache.get(stage, fit))
        return model.eval()
