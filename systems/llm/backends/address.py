"""How a model is named: `BACKEND:MODEL`, with `@ADDRESS` for a remote one."""

import re
from typing import NamedTuple

from ....core.errors import InputError

LOCAL = "hf"


class Spec(NamedTuple):
    backend: str
    """A name in lower case, or `file.py:Class`."""
    model: str
    address: str | None


def parse(llm: str) -> Spec:
    """Split a name into its parts. Whether the back end exists is not checked here."""
    llm = llm.strip()
    if in_file := re.fullmatch(r"((?:[A-Za-z]:)?[^:]+\.py(?::\w+|$)):?(.*)", llm, re.IGNORECASE):
        backend, rest = in_file.groups()
    else:
        backend, rest = re.findall(r"([^:@]*):?(.*)", llm, re.DOTALL)[0]
        backend = backend.lower()
    # A model's own name can hold an @, so only one before a scheme, a port or a path starts an address.
    remote = re.fullmatch(r"(.*?)@(\w+://.*|[\w.-]+:\d+.*)", rest)
    if remote and backend != LOCAL:
        return Spec(backend, remote[1], checked(remote[2]))
    return Spec(backend, rest, None)


def checked(address: str) -> str:
    """Addresses are stored with results, so one that could hold a key is refused, and not repeated."""
    if re.search("[@?#]", address):
        raise InputError("An LLM's address may hold no user, password or query. Put keys in the environment.")
    if not re.match(r"https?://[^/\s]", address):
        raise InputError("An LLM's address must start with http:// or https://.")
    return address.rstrip("/")


def without_address(llm: str) -> str:
    """`BACKEND:MODEL`, which can be printed in a paper. A plug-in goes by its class's name."""
    backend, model, _ = parse(llm)
    return f"{backend.rpartition(':')[2]}:{model}".rstrip(":")
