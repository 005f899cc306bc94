"""Faster building of many small records."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector. Records hold no cycles, and its search for some takes up to half of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on and not gc.get_freeze_count():
            gc.freeze()  # with the next line, this makes the new records old, so that they are not searched at once
            gc.unfreeze()
        if was_on:
            gc.enable()
