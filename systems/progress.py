"""How a system says what it is doing. This base class says nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


class Progress:
    def track(self, steps: Sequence[T], what: str) -> Iterator[T]:
        """Yield `steps`, showing how many are done and the time left."""
        yield from steps

    def note(self, message: str) -> None:
        """Show one line."""

    def curve(self, name: str, history: Sequence[Mapping[str, float]], epochs: int) -> None:
        """Report a training's learning curve, after each of its `epochs`. It is kept with the run.

        `history` has a dict for each finished epoch, with its `loss` and its `validation` score, higher being better.
        Either may be left out. In a poor trial of `bench tune` this raises an exception, which must not be caught.
        """
