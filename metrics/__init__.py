"""Metrics, and the statistics that compare their scores. The names here are for writing a metric of your own."""

from .base import Metric
from .cases import CatalogueItem, FilterCase, RankingCase, ResponseCase, TalkCase

__all__ = ["CatalogueItem", "FilterCase", "Metric", "RankingCase", "ResponseCase", "TalkCase"]
