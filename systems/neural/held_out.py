"""Asks a user's model its validation queries as a run would, so that none shows it the answer to another."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from torch import nn

from ...datasets import Example
from ...datasets.batches import ordered_batches

M = TypeVar("M", bound=nn.Module)


def is_plugin(model: nn.Module) -> bool:
    """Whether its class is not crsbench's. Ours read each query alone, so their features can be made ahead."""
    return not type(model).__module__.startswith("crsbench.")


def in_order(held_out: Sequence[Example], size: int) -> Iterator[list[Example]]:
    """The examples in the batches of `ordered_batches`."""
    for batch in ordered_batches([example.query for example in held_out], size):
        yield [held_out[place] for place in batch]


def disposable_copy(model: M) -> M:
    """A model with the same tensors, and with attributes of its own. What it notes in one epoch is gone in the next."""
    twin = copy.copy(model)
    vars(twin).update({name: _copied(value) for name, value in vars(model).items()})
    return twin


def _copied(value: Any) -> Any:
    """Modules and Python's own containers are copied, at any depth. All else is shared."""
    if isinstance(value, nn.Module):
        return disposable_copy(value)
    if not isinstance(value, dict | list | set):
        return value
    twin = copy.copy(value)
    if not isinstance(twin, set):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            twin[key] = _copied(part)
    return twin
