"""Dialogues, catalogues and knowledge graphs, and the examples made from them."""

from ..core.errors import InputError
from .base import DatasetLoader
from .examples import Example, FilterExample, Query, examples, filter_examples
from .filters import Filter, FilterKey, FilterSpace, Preferences
from .model import MASK, Dataset, Dialogue, Graph, Item, TrainingData, Turn
from .registry import load
from .titles.resolver import TitleResolver

__all__ = [
    "MASK",
    "Dataset",
    "DatasetLoader",
    "Dialogue",
    "Example",
    "Filter",
    "FilterExample",
    "FilterKey",
    "FilterSpace",
    "Graph",
    "InputError",
    "Item",
    "Preferences",
    "Query",
    "TitleResolver",
    "TrainingData",
    "Turn",
    "examples",
    "filter_examples",
    "load",
]
