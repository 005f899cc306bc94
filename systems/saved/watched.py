"""Training data that tells when its text is read. Saving notes that, and a folder that lacks the text refuses it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...datasets import Dialogue, Turn
from ...datasets.model import ContextTurn


def watching_text(dialogues: Sequence[Dialogue], on_read: Callable[[], None]) -> list[Dialogue]:
    """The dialogues, with turns that call `on_read` before they give their text, in whatever way it is asked for."""

    def reading(method: Callable[..., Any]) -> Callable[..., Any]:
        def read(*arguments: Any) -> Any:
            on_read()
            return method(*arguments)

        return read

    def fields(turn: Turn) -> Iterator[Any]:
        return tuple.__iter__(turn)

    whole = ("__iter__", "__getitem__", "__contains__", "__eq__", "__ne__", "__lt__", "__gt__", "__hash__", "__repr__")
    members: dict[str, Any] = {name: reading(getattr(Turn, name)) for name in whole}
    members |= {name: property(reading(vars(Turn)[name].__get__)) for name in ("text", "masked")}
    kinds: dict[type[Turn], type[Turn]] = {}
    for kind in (Turn, ContextTurn):
        reduce = reading(lambda turn, kind=kind: (kind, tuple(fields(turn))))
        kinds[kind] = type(kind.__name__, (kind,), members | {"__slots__": (), "__reduce__": reduce})

    def watched(turn: Turn) -> Turn:
        return tuple.__new__(kinds[ContextTurn if isinstance(turn, ContextTurn) else Turn], turn)

    return [each._replace(turns=tuple(map(watched, each.turns))) for each in dialogues]
