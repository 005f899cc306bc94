"""Training data that tells when its text is read. Saving notes that, and a folder that lacks the text refuses it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ...datasets import Dialogue, TrainingData, Turn
from ...datasets.model import ContextTurn


class WatchedData(TrainingData):
    """Data with watched turns. A stage's key needs no text on loading, so its fingerprint does not count as a reading.

    That holds too for a part of it that is made with `replace`, as an extractor inside another system is given.
    """

    @cached_property
    def fingerprint(self) -> str:
        train, valid = (_with_turns(split, _unwatched) for split in (self.train, self.valid))
        return TrainingData(train, valid, self.catalogue, self.graph, self.space).fingerprint


def watching_text(dialogues: Sequence[Dialogue], on_read: Callable[[], None]) -> list[Dialogue]:
    """The dialogues, with turns that call `on_read` before they give their text, in whatever way it is asked for."""

    def reading(method: Callable[..., Any]) -> Callable[..., Any]:
        def read(*arguments: Any) -> Any:
            on_read()
            return method(*arguments)

        return read

    def changed(turn: Turn, **changes: Any) -> Turn:
        """`_replace` shows no text, since its result is watched too."""
        return watched(_unwatched(turn)._replace(**changes))

    whole = ("__iter__", "__getitem__", "__contains__", "__eq__", "__ne__", "__lt__", "__gt__", "__hash__", "__repr__")
    members: dict[str, Any] = {name: reading(getattr(Turn, name)) for name in whole}
    members |= {name: property(reading(vars(Turn)[name].__get__)) for name in ("text", "masked")}
    members |= {"__slots__": (), "_replace": changed}
    kinds: dict[type[Turn], type[Turn]] = {}
    for kind in (Turn, ContextTurn):
        reduce = reading(lambda turn, kind=kind: (kind, tuple(_unwatched(turn))))
        kinds[kind] = type(kind.__name__, (kind,), members | {"__reduce__": reduce})

    def watched(turn: Turn) -> Turn:
        return tuple.__new__(kinds[ContextTurn if isinstance(turn, ContextTurn) else Turn], turn)

    return _with_turns(dialogues, watched)


def _unwatched(turn: Turn) -> Turn:
    return tuple.__new__(ContextTurn if isinstance(turn, ContextTurn) else Turn, tuple.__iter__(turn))


def _with_turns(dialogues: Sequence[Dialogue], change: Callable[[Turn], Turn]) -> list[Dialogue]:
    return [each._replace(turns=tuple(map(change, each.turns))) for each in dialogues]
