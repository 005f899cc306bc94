"""Training data that tells when its text is read. Saving notes that, and a folder that lacks the text refuses it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...datasets import Dialogue, Turn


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
    members |= {"__slots__": (), "__reduce__": reading(lambda turn: (Turn, tuple(fields(turn))))}
    watched = type(Turn.__name__, (Turn,), members)
    return [each._replace(turns=tuple(tuple.__new__(watched, turn) for turn in each.turns)) for each in dialogues]
