"""The labels of runs: those that a user gives, and the rule that none holds a server's address or a secret."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator

from ...core.digest import digest
from ...core.errors import InputError
from ...core.secrecy.hiding import without_secrets

_LONGEST = 100
_ADDRESS = re.compile(r"\b[a-z][a-z0-9+.-]*://(?:\[[\da-f:]+\])?[^\s,\])]*", re.IGNORECASE)


def without_addresses(text: str) -> str:
    """Replace each address by a name such as `server-3f2a`, which tells servers apart and can be published."""
    return _ADDRESS.sub(lambda address: f"server-{digest(address[0].rstrip('/'))[:4]}", text)


def printable(label: str) -> str:
    """The label with a stand-in for each address, and for each secret among its settings."""
    return str(without_secrets(without_addresses(label)))


def printable_changes(changes: Mapping[str, object]) -> dict[str, str]:
    """Settings as a label shows them."""
    return {key: without_secrets(without_addresses(str(value)), key) for key, value in changes.items()}


def label_of(name: str, changes: Mapping[str, str]) -> str:
    """`hybrid [encoder=None, depth=10]`, or the name alone if nothing is changed."""
    settings = ", ".join(f"{key}={value}" for key, value in changes.items())
    return f"{name} [{settings}]" if settings else name


Label = Annotated[str, AfterValidator(printable)]
"""A stored label. Those of earlier releases may hold an address or a secret."""


def given_labels(given: Sequence[str], systems: Collection[str]) -> dict[str, str]:
    """By system, from texts `SYSTEM=LABEL`. A lone system needs only `LABEL`. Raises `InputError`."""
    by_case, first, labels = {name.lower(): name for name in systems}, next(iter(systems)), {}
    for text in given:
        name, equals, label = text.partition("=")
        name = name.strip().lower()  # a file's class may be given with its file
        system = by_case.get(name, by_case.get(name.rpartition(":")[2])) if equals else None
        if system is None and len(systems) > 1:
            raise InputError(
                f"""Say which system the label '{text[:_LONGEST]}' is for, as in --label "{first}=Ours"."""
            )
        labels[system or first] = " ".join((label if system else text).split())
    if not all(0 < len(label) <= _LONGEST for label in labels.values()):
        raise InputError(f"A label has 1 to {_LONGEST} characters.")
    if len({*labels.values()}) < len(labels):
        raise InputError("Two systems have the same label, which tables go by. Change one.")
    return labels
