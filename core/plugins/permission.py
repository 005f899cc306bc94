"""Keeps a saved system from running code that its user has not allowed, whatever its folder says about itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listeners: ContextVar[tuple[Callable[[str], object], ...]] = ContextVar("listeners", default=())


@contextmanager
def before_user_code(listener: Callable[[str], object]) -> Iterator[None]:
    """Inside the block, call `listener` with the name of a user's code before it is loaded. It may raise an error."""
    before = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(before)


def announce_user_code(name: str) -> None:
    """Call this before a plug-in is imported, or a user's template is read."""
    for listener in _listeners.get():
        listener(name)
