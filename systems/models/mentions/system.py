"""`mentions` as the harness sees it."""

import time
from collections.abc import Sequence

from ....datasets import Filter, Query, TrainingData
from ....datasets.filters import grouped
from ...base import Context, Extraction, System, Usage
from .settings import MentionsSettings


class Mentions(System[MentionsSettings]):
    tasks = ("extract",)
    settings_type = MentionsSettings
    version = 3

    def fit(self, data: TrainingData, context: Context) -> None:
        from .training import trained

        self._model, _ = trained(self.settings, data, context)
        self.is_untrained = not any(dialogue.preferences and dialogue.preferences.filters for dialogue in data.train)
        if self.is_untrained:
            self.note("There are no labelled dialogues to learn from, so it predicts no filter.", context)

    def predict(self, queries: Sequence[Query]) -> list[Extraction]:
        if self.is_untrained:
            return [Extraction({}) for _ in queries]
        return list(map(self._extract, queries))

    def _extract(self, query: Query) -> Extraction:
        started = time.perf_counter()
        chosen = self._model.choose(self._model.chances(query))
        details = {"chances": {"=".join(pair): round(chance, 3) for pair, chance in chosen.items()}}
        return Extraction(grouped(Filter(*pair) for pair in chosen), Usage(time.perf_counter() - started), details)
