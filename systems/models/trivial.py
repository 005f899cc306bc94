"""Baselines that learn next to nothing. A system that cannot beat them has shown nothing."""

from collections.abc import Sequence

from ...datasets import MASK, Query, TrainingData
from ...datasets.examples import by_popularity, target_counts
from ..base import DEFAULT_DEPTH, Context, Ranking, Response, Settings, System


class Popularity(System[Settings]):
    """Ranks by count among the training targets; ties by item id as text."""

    tasks = ("recommend",)

    def fit(self, data: TrainingData, context: Context) -> None:
        self.is_untrained = not target_counts(data.train)
        if self.is_untrained:
            self.note("No training dialogue has an item to count, so the items are ranked by their ids.", context)
        self.ranked = by_popularity(data)[: self.ranking_depth or DEFAULT_DEPTH]

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        return [Ranking(self.ranked) for _ in queries]


class Recent(Popularity):
    """The dialogue's items by their last mention, latest first, then the popular ones."""

    def predict(self, queries: Sequence[Query]) -> list[Ranking]:
        return [Ranking(list(dict.fromkeys(query.items + self.ranked))) for query in queries]


class ConstantSettings(Settings):
    text: str = f"Have you seen {MASK} ?"


class Constant(System[ConstantSettings]):
    tasks = ("respond",)
    settings_type = ConstantSettings

    def fit(self, data: TrainingData, context: Context) -> None:
        """There is nothing to learn."""

    def predict(self, queries: Sequence[Query]) -> list[Response]:
        return [Response(self.settings.text) for _ in queries]
