"""All that ranking needs of the training text. It is a stage, so a saved recommender does not hold that text."""

import json
from pathlib import Path

import numpy as np
from scipy.sparse import load_npz, save_npz

from ....datasets import TrainingData, examples
from .rows import Reader
from .settings import HybridSettings
from .signals import TrainingWords, context_terms, term_weights
from .terms import Terms, Vocabulary, of_turn

_SPOKEN, _WEIGHTS, _CONTEXTS = "spoken.json", "weights.npy", "contexts.npz"
_FEWEST_TURNS = 3
"""A spoken term gets a vector only if this many turns have it. A rarer one could only be memorised."""


def count(settings: HybridSettings, data: TrainingData) -> TrainingWords:
    by_turn = [of_turn(turn) for dialogue in data.train for turn in dialogue.turns]
    terms = Terms(data, Vocabulary(by_turn, _FEWEST_TURNS))
    reader = Reader(terms, data, settings)
    batch = reader.batch([reader.row(example.query) for example in examples(data.train, "recommend")])
    return TrainingWords(terms.spoken, term_weights(terms.shared.matrix(by_turn)), context_terms(batch))


def write(settings: HybridSettings, data: TrainingData, folder: Path) -> None:
    words = count(settings, data)
    (folder / _SPOKEN).write_text(json.dumps(words.spoken.terms), encoding="utf-8")
    np.save(folder / _WEIGHTS, words.weights)
    save_npz(folder / _CONTEXTS, words.contexts)


def read(folder: Path) -> TrainingWords:
    spoken = Vocabulary.of(json.loads((folder / _SPOKEN).read_bytes()))
    return TrainingWords(spoken, np.load(folder / _WEIGHTS), load_npz(folder / _CONTEXTS))
