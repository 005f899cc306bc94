"""The training turns that demonstrations come from. It imports no torch, since data is checked with it."""

from collections import Counter
from collections.abc import Sequence

from ....datasets import Example, InputError, TrainingData, examples
from ....datasets.examples import TurnTask, recommender_examples


def indexed_turns(data: TrainingData, task: TurnTask | None) -> list[Example]:
    """The recommender's training turns that are examples of `task`. With None, every training turn."""
    return recommender_examples(data.train, task) if task else examples(data.train)


def search_depth(turns: Sequence[Example], k: int) -> int:
    """How many turns to find, so that K remain once a whole dialogue is dropped."""
    longest = max(Counter(example.query.dialogue for example in turns).values(), default=0)
    if len(turns) - longest < k:
        raise InputError(
            f"the training turns are too few for {k} demonstrations from other dialogues. "
            "Lower the setting demonstrations, or search more turns with --set retriever.index=all."
        )
    return k + longest
